// A stored model's regions and kept rows, on labelled axes that follow the page's width.

import { h } from "../ui/dom.js";
import { percent } from "../ui/format.js";
import { drawPoints, legend, lineKey, ringKey } from "./marks.js";
import { drawRegions, outline } from "./regions.js";

const INSET = { top: 8, right: 12, bottom: 44, left: 58 };
const CROWDED = 300;

/** The plot, and then its legend. */
export function boundaryPlot(grid, version) {
  const ringed = version.algorithm === "svm";
  const outlines = outline(grid, version);
  const points = grid.points.map(({ x, y, index, id, label }) => ({
    x,
    y,
    code: grid.classes.indexOf(label),
    ringed,
    title: `${id ?? `Row ${index}`}: ${label}`,
  }));
  const svg = d3.create("svg").attr("role", "img")
    .attr("aria-label", `Decision regions over ${[grid.x, grid.y].filter(Boolean).map(({ name }) => name).join(" and ")}`);
  const frame = h("div", { class: `plot${grid.y ? "" : " strip"}${points.length > CROWDED ? " crowded" : ""}` }, svg.node());
  new ResizeObserver(([{ contentRect }]) => {
    if (contentRect.width > 0) draw(svg, contentRect, grid, outlines, points);
  }).observe(frame);
  const hasMargin = outlines.some(({ core }) => core?.coordinates.length > 0);
  return [frame, legend(grid.classes, ringed && ringKey("Support vector"), hasMargin && lineKey("margin", "Margin"))];
}

function draw(svg, size, grid, outlines, points) {
  const width = size.width - INSET.left - INSET.right;
  const height = size.height - INSET.top - INSET.bottom;
  const x = d3.scaleLinear(d3.extent(grid.x.values), [0, width]);
  const y = d3.scaleLinear(grid.y ? d3.extent(grid.y.values) : [-1, 1], [height, 0]);
  svg.selectChildren().remove();
  const plot = svg.append("g").attr("transform", `translate(${INSET.left},${INSET.top})`);
  // An inner SVG clips what it holds.
  const inside = plot.append("svg").attr("width", width).attr("height", height);
  drawRegions(inside.append("g"), outlines, grid, width, height);
  drawPoints(inside.append("g"), points, x, y, points.length > CROWDED || width < 400 ? 26 : 52);
  plot.append("rect").attr("class", "outline").attr("width", width).attr("height", height);

  const below = plot.append("g").attr("transform", `translate(0,${height})`);
  drawAxis(below, d3.axisBottom(x), width / 90, grid.x).attr("x", width / 2).attr("y", INSET.bottom - 6);
  if (grid.y) {
    drawAxis(plot.append("g"), d3.axisLeft(y), height / 60, grid.y)
      .attr("transform", `translate(${12 - INSET.left},${height / 2}) rotate(-90)`);
  }
}

/** Returns the axis's title, to be placed. */
function drawAxis(layer, axis, ticks, { name, values, explained_variance: share }) {
  const isLarge = d3.max(values, Math.abs) >= 1e4;
  layer.attr("class", "axis").call(axis.ticks(ticks, isLarge ? "s" : undefined).tickSizeOuter(0).tickSizeInner(4));
  return layer.append("text").attr("class", "axis-title")
    .text(share === undefined ? name : `${name} (${percent(share)} of variance)`);
}
