// From a model's answers on a grid to the outlines of its regions and margins.

import { colourOf } from "./marks.js";

// Keeps a field's sign, which is the label, where its size is zero.
const LEAST = 1e-9;

/**
 * One {code, region, core} for each class on the grid. `core` lies beyond the class's margins.
 * `model` gives `algorithm`, `machines` and `params`.
 */
export function outline(grid, model) {
  const codeOf = new Map(grid.classes.map((label, code) => [label, code]));
  // A model of one feature has one line of answers, which holds at every height.
  const flat = (lines) => lines && (grid.y ? lines : [lines[0], lines[0]]).flat();
  const codes = flat(grid.labels).map((label) => codeOf.get(label));
  const [decisions, machineValues] = [flat(grid.decision_values), flat(grid.machine_values)];
  const width = grid.x.values.length;
  const contours = d3.contours().size([width, codes.length / width]);
  // One-vs-one decision values are votes, which jump at a border; the machines' values do not.
  const byVotes = model.machines.length > 1 && model.machines[0].negative !== null && !model.params.probability;

  return [...new Set(codes)].map((code) => {
    const depths = machineValues && depthsOf(grid.classes[code], model.machines, machineValues);
    const sizes = byVotes ? depths : model.algorithm !== "knn" && leadsOf(code, decisions);
    const field = codes.map((won, at) => (won === code ? 1 : -1) * (sizes ? Math.abs(sizes[at]) + LEAST : 1));
    if (!sizes) soften(field, width);
    const hasMargin = depths && model.algorithm === "svm";
    return { code, region: contours.contour(field, 0), core: hasMargin ? contours.contour(depths, 1) : null };
  });
}

/** At each grid point, the least f(x) in the class's favour among its machines. */
function depthsOf(label, machines, values) {
  const own = machines.flatMap(({ positive, negative }, at) =>
    positive === label || negative === label ? [[at, positive === label ? 1 : -1]] : []);
  return values.map((line) => d3.min(own, ([at, sign]) => sign * line[at]));
}

/** At each grid point, how far the class's decision value is above the best of the others. */
function leadsOf(code, decisions) {
  return decisions.map((line) => line[code] - d3.max(line, (value, at) => (at === code ? null : value)));
}

/** Round off the grid's staircase. A point's own weight outweighs its neighbours', so no label changes. */
function soften(field, width) {
  const { data: around } = d3.blur2({ data: field.slice(), width }, 0.8);
  field.forEach((own, at) => (field[at] = own * Math.max(own * around[at], 0.02)));
}

/** Draw outlines so that the grid's first and last points lie on the edges of a plot this large. */
export function drawRegions(layer, outlines, grid, width, height) {
  const [across, up] = [grid.x.values.length - 1, (grid.y?.values.length ?? 2) - 1];
  // D3's contours put a grid point at the centre of its cell.
  const path = d3.geoPath(d3.geoTransform({
    point(u, v) {
      this.stream.point(((u - 0.5) * width) / across, height - ((v - 0.5) * height) / up);
    },
  })).digits(1);
  layer.selectChildren().remove();
  for (const [kind, part] of [["region", "region"], ["core", "core"], ["border", "region"], ["margin", "core"]]) {
    layer.append("g").selectAll("path").data(outlines.filter((each) => each[part])).join("path")
      .attr("class", ({ code }) => `${kind} ${colourOf(code)}`)
      .attr("d", (each) => path(each[part]));
  }
}
