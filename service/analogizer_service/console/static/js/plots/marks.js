// How a class looks everywhere: a colour that colour-blind readers can tell apart, and a shape.

import { h } from "../ui/dom.js";
import { count } from "../ui/format.js";

// Eight colours (in base.css) and seven shapes give 56 classes a pair of their own.
const COLOURS = 8;
const SHAPES = [
  d3.symbolCircle, d3.symbolSquare, d3.symbolTriangle, d3.symbolDiamond,
  d3.symbolCross, d3.symbolWye, d3.symbolStar,
];
const MOST_IN_LEGEND = 24;

export const colourOf = (code) => `class-${code % COLOURS}`;

const shapeOf = (code, area) => d3.symbol(SHAPES[code % SHAPES.length], area)();

/** A small drawing that goes beside text. `draw` gets its SVG, with the origin at the centre. */
function swatch(draw) {
  return d3.create("svg").attr("class", "swatch").attr("viewBox", "-8 -8 16 16")
    .attr("aria-hidden", true).call(draw).node();
}

const classMark = (code) =>
  swatch((svg) => svg.append("path").attr("class", `mark ${colourOf(code)}`).attr("d", shapeOf(code, 80)));

const chip = (mark, text) => h("span", { class: "chip" }, mark, h("span", { class: "text" }, text));

export function classChip(label, classes) {
  const code = classes.indexOf(label);
  return chip(code >= 0 && classMark(code), String(label));
}

export const ringKey = (text) =>
  chip(swatch((svg) => svg.append("circle").attr("class", "ring").attr("r", 6.5)), text);

/** `kind` is the class that the line has in the plot. */
export const lineKey = (kind, text) =>
  chip(swatch((svg) => svg.append("path").attr("class", kind).attr("d", "M-8,0H8")), text);

export const legend = (classes, ...keys) =>
  h("div", { class: "legend" },
    classes.slice(0, MOST_IN_LEGEND).map((label) => classChip(label, classes)),
    classes.length > MOST_IN_LEGEND && `and ${count(classes.length - MOST_IN_LEGEND)} more`,
    keys);

/** Points are {x, y, code, ringed, flagged, faded, title}, placed by `x` and `y`, which a layer keeps. */
export function drawPoints(layer, points, x, y, area = 56) {
  // Keyed by all that they show, so that the points which have not changed are left alone.
  const joined = layer.selectAll("g").data(points, (point) =>
    [point.x, point.y, point.code, !point.ringed, !point.flagged, !point.faded].join());
  joined.exit().remove();
  const placed = joined.enter().append("g")
    .attr("class", (point) => `point ${colourOf(point.code)}${point.faded ? " faded" : ""}`)
    .attr("transform", (point) => `translate(${x(point.x)},${y(point.y)})`);
  placed.filter((point) => point.flagged).append("circle").attr("class", "flag")
    .attr("r", 1.4 * Math.sqrt(area));
  placed.filter((point) => point.ringed).append("circle").attr("class", "ring")
    .attr("r", 1.1 * Math.sqrt(area));
  placed.append("path").attr("class", "mark").attr("d", (point) => shapeOf(point.code, area));
  placed.filter((point) => point.title).append("title").text((point) => point.title);
}
