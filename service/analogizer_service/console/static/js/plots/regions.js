// From a model's answers on a grid to the outlines of its regions and margins.

import { colourOf } from "./marks.js";

// Keeps a grid point inside its own class's outline where its clearance is zero.
const LEAST = 1e-9;
const BLUR = 1.2;

/**
 * One {code, region, core} for each class on the grid. `core` lies beyond the class's margins.
 * `model` gives `algorithm`, `machines` and `params`.
 */
export function outline(grid, model) {
  const codeOf = new Map(grid.classes.map((label, code) => [label, code]));
  // A model of one feature has one line of answers, which holds at every height.
  const flat = (lines) => lines && [].concat(...(grid.y ? lines : [lines[0], lines[0]]));
  const codes = flat(grid.labels).map((label) => codeOf.get(label));
  const [decisions, machineValues] = [flat(grid.decision_values), flat(grid.machine_values)];
  const width = grid.x.values.length;
  const contours = d3.contours().size([width, codes.length / width]);
  const present = [...new Set(codes)];
  const depths = machineValues
    && new Map(present.map((code) => [code, depthsOf(grid.classes[code], model.machines, machineValues)]));
  // One-vs-one decision values count votes, which jump where a machine's value crosses zero.
  const byVotes = model.machines.length > 1 && model.machines[0].negative !== null && !model.params.probability;
  const signsOf = (code) => codes.map((won) => (won === code ? 1 : -1));

  /** How far each grid point is from a border. All classes share it, so their outlines meet. */
  function clearances() {
    if (model.algorithm === "knn" || (byVotes && !depths)) {
      // With no smooth value to go by, blurring rounds off the grid's staircase.
      const blurred = new Map(present.map((code) => [code, d3.blur2({ data: signsOf(code), width }, BLUR).data]));
      return codes.map((code, at) => Math.max(blurred.get(code)[at], 0));
    }
    return codes.map((code, at) =>
      Math.min(leadOf(code, decisions[at]), byVotes ? Math.abs(depths.get(code)[at]) : Infinity));
  }

  const sizes = clearances();
  return present.map((code) => ({
    code,
    region: contours.contour(signsOf(code).map((sign, at) => sign * (sizes[at] + LEAST)), 0),
    core: depths && model.algorithm === "svm" ? contours.contour(depths.get(code), 1) : null,
  }));
}

/** At each grid point, the least f(x) in the class's favour among its machines. */
function depthsOf(label, machines, values) {
  const own = machines.flatMap(({ positive, negative }, at) =>
    positive === label || negative === label ? [[at, positive === label ? 1 : -1]] : []);
  return values.map((line) => d3.min(own, ([at, sign]) => sign * line[at]));
}

/** How far the winner's decision value is above the runner-up's. */
function leadOf(winner, values) {
  return values[winner] - d3.max(values, (value, code) => (code === winner ? null : value));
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
