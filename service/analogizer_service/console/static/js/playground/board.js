// One square plot of the playground, on which points are placed by pointer or keyboard.

import { drawPoints } from "../plots/marks.js";
import { clamp, REACH } from "./points.js";

export const SIDE = 380;
export const x = d3.scaleLinear([-REACH, REACH], [0, SIDE]);
export const y = d3.scaleLinear([-REACH, REACH], [SIDE, 0]);

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const [STEP, LONG_STEP] = [0.1, 0.5];

/** Where an arrow key takes `place`, or null for any other key. */
export function nudged(place, event) {
  if (!Object.hasOwn(ARROWS, event.key) || event.altKey || event.metaKey) return null;
  event.preventDefault();
  const [across, up] = ARROWS[event.key].map((sign) => sign * (event.shiftKey ? LONG_STEP : STEP));
  return { x: clamp(place.x + across), y: clamp(place.y + up) };
}

export const placeAt = ([left, top]) => ({ x: clamp(x.invert(left)), y: clamp(y.invert(top)) });

export const pathThrough = d3.line((point) => x(point.x), (point) => y(point.y));

/** `editor` has `press(place)`, `erase(place)` and `hint`, the element that explains the keys. */
export class Board {
  #cursor = { x: 0, y: 0 };

  constructor(name, editor) {
    const svg = d3.create("svg").attr("class", "board").attr("viewBox", `0 0 ${SIDE} ${SIDE}`);
    this.element = svg.node();
    this.behind = svg.append("g");
    this.points = svg.append("g");
    const surface = svg.append("rect").attr("class", "surface").attr("width", SIDE).attr("height", SIDE)
      .attr("tabindex", 0).attr("role", "application").attr("aria-label", `${name}: place points`)
      .attr("aria-describedby", editor.hint.id)
      .on("click", (event) => editor.press(this.#moveCursor(placeAt(d3.pointer(event)))))
      .on("keydown", (event) => this.#onKey(event, editor));
    this.crosshair = svg.append("path").attr("class", "cursor").attr("d", "M-14,0h9m10,0h9M0,-14v9m0,10v9");
    this.above = svg.append("g");
    surface.on("focus", () => this.#moveCursor(this.#cursor));
  }

  /** `style(at)` may ring or fade the point at that position. */
  showPoints(points, style = () => ({})) {
    drawPoints(this.points, points.map((point, at) => ({ ...point, ...style(at) })), x, y);
  }

  #moveCursor(place) {
    this.crosshair.attr("transform", `translate(${x(place.x)},${y(place.y)})`);
    return (this.#cursor = place);
  }

  #onKey(event, editor) {
    const moved = nudged(this.#cursor, event);
    if (moved) this.#moveCursor(moved);
    else if (event.key === "Enter" || event.key === " ") editor.press(this.#cursor);
    else if (event.key === "Delete" || event.key === "Backspace") editor.erase(this.#cursor);
    else return;
    event.preventDefault();
  }
}
