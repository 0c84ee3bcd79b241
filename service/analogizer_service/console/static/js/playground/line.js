// The panel where the user draws the line, and compares it with the SVM's.

import { colourOf } from "../plots/marks.js";
import { button, slider, toggle } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { plural } from "../ui/format.js";
import { card } from "../ui/layout.js";
import { Board, nudged, pathThrough, placeAt, x, y } from "./board.js";
import { clearances, isSeparable, lineOf, lineThrough, sidesOf, strip } from "./geometry.js";
import { statusLine } from "./panel.js";
import { CLASSES } from "./points.js";
import { coalesced, hasTwoClasses, NEEDS_POINTS, preview } from "./preview.js";

const TITLE = "Your line";
const MARGINS = d3.range(301).map((step) => step / 100);
const CLOSEST_HANDLES = 0.2;
const FAR = 20;
const length = d3.format(".2f");

export class LinePanel {
  #handles = [{ x: -0.9, y: -2.4 }, { x: 0.7, y: 2.4 }];
  #margin = 0.2;
  #comparing = false;
  #points = [];
  // The SVM's answer: {line, margin, kept}, or {reason} why there is none.
  #best = null;

  constructor(editor) {
    this.board = new Board(TITLE, editor);
    this.status = statusLine();
    this.comparison = statusLine();
    this.slider = slider("Margin", MARGINS, this.#margin, (margin) => this.#setMargin(margin), length);
    this.element = card({ title: TITLE }, this.board.element, this.status,
      h("div", { class: "knobs" },
        h("div", { class: "actions spread" },
          toggle("Compare with the SVM", this.#comparing, (on) => this.#compare(on)),
          button("Widen", { kind: "small", onclick: () => this.#widen(), title: "Widen the margin until it touches a point" })),
        this.slider,
        this.comparison));
    this.refit = coalesced(this.element, () => this.#refit(this.#points));
    this.#addHandles();
  }

  show(points) {
    this.#points = points;
    this.#compare(this.#comparing);
  }

  #compare(on) {
    this.#comparing = on;
    this.#best = null;
    this.#draw();
    this.refit();
  }

  async #refit(points) {
    if (!this.#comparing || !hasTwoClasses(points)) return;
    const best = await widest(points);
    if (!this.#comparing || points !== this.#points) return;
    this.#best = best;
    this.#draw();
  }

  #addHandles() {
    const drag = d3.drag()
      .subject((_, at) => ({ x: x(this.#handles[at].x), y: y(this.#handles[at].y) }))
      .on("drag", (event, at) => this.#move(at, placeAt([event.x, event.y])));
    this.grips = this.board.above.selectAll("g").data([0, 1]).join("g")
      .attr("class", "handle").attr("tabindex", 0).attr("role", "application")
      .attr("aria-label", (at) => `Handle ${at + 1} of the line: move it with the arrow keys`)
      .on("keydown", (event, at) => this.#move(at, nudged(this.#handles[at], event)))
      .call(drag);
    this.grips.append("circle").attr("class", "reach").attr("r", 22);
    this.grips.append("circle").attr("class", "grip").attr("r", 8);
  }

  #move(at, place) {
    const other = this.#handles[1 - at];
    if (!place || Math.hypot(place.x - other.x, place.y - other.y) < CLOSEST_HANDLES) return;
    this.#handles[at] = place;
    this.#draw();
  }

  #setMargin(margin) {
    this.#margin = margin;
    this.#draw();
  }

  #widen() {
    const room = d3.min(clearances(lineThrough(...this.#handles), this.#points).values, Math.abs) ?? 0;
    this.#setMargin(MARGINS.findLast((margin) => margin <= room));
    this.slider.set(this.#margin);
  }

  #draw() {
    const [points, margin, best] = [this.#points, this.#margin, this.#best];
    const line = lineThrough(...this.#handles);
    const { turn, values } = clearances(line, points);
    const codes = d3.sort(new Set(points.map(({ code }) => code)));
    const band = (kind, along, from, to) => ({ kind, corners: strip(along, from, to) });
    const shapes = [
      codes.length > 1 && band(`region ${colourOf(codes[0])}`, line, 0, turn * FAR),
      codes.length === 2 && band(`region ${colourOf(codes[1])}`, line, 0, -turn * FAR),
      band("margin street", line, -margin, margin),
      best?.line && band("margin street widest", best.line, -best.margin, best.margin),
      best?.line && band("border widest", best.line, 0, 0),
      band("border own", line, 0, 0),
    ];
    this.board.behind.selectAll("path").data(shapes.filter(Boolean)).join("path")
      .attr("class", ({ kind }) => kind).attr("d", ({ corners }) => pathThrough(corners));
    this.board.showPoints(points, (at) => ({ ringed: best?.kept?.includes(at), flagged: codes.length > 1 && values[at] < margin }));
    this.grips.attr("transform", (at) => `translate(${x(this.#handles[at].x)},${y(this.#handles[at].y)})`);
    this.status.say(...judge(codes, values, margin));
    this.comparison.hidden = !best;
    if (best) this.comparison.say("widest", ...contrast(best, Math.min(margin, d3.min(values))));
  }
}

async function widest(points) {
  if (!isSeparable(points)) return { reason: "No straight line separates these points. The SVM gets by with slack, or a kernel." };
  try {
    const fields = { kernel: "linear", loss: "hard_margin", resolution: 2 };
    const { machines: [{ coef, intercept, margin }], kept } = await preview(points, fields, sidesOf(points));
    return { line: lineOf(coef, intercept), margin, kept };
  } catch (error) {
    return { reason: error.message };
  }
}

function judge(codes, clearance, margin) {
  if (codes.length < 2) return ["", NEEDS_POINTS];
  const [first, ...rest] = codes.map((code) => CLASSES[code]);
  const sides = `${first} from ${rest.join(" and ")}`;
  const wrong = clearance.filter((value) => value <= 0).length;
  const inside = clearance.filter((value) => value < margin).length;
  if (wrong > 0) return ["bad", `Does not separate ${sides}.`, `${plural(wrong, "point is", "points are")} on the wrong side. Drag the handles.`];
  if (inside > 0) return ["near", `Separates ${sides},`, `but ${plural(inside, "point lies", "points lie")} inside the margin.`];
  return ["good", `Separates ${sides}`, "with a clear margin. How wide can you make it?"];
}

/** `clear` is the part of the user's margin that holds no point. */
function contrast({ reason, margin }, clear) {
  if (reason) return ["No widest margin.", reason];
  return [`The widest margin is ${length(margin)}.`, clear > 0 && `Yours is clear to ${length(clear)}.`];
}
