// A row of numbers as a square image.

import { h } from "../ui/dom.js";

const SMALLEST_SIDE = 4;

/** The side of the image that these columns could hold, or 0. */
export function pictureSide(columns) {
  const used = columns.filter(({ kind }) => kind !== "ignored");
  const side = Math.sqrt(d3.sum(used, ({ width }) => width ?? 1));
  const isSquare = Number.isInteger(side) && side >= SMALLEST_SIDE;
  return isSquare && used.every(({ kind }) => kind === "number") ? side : 0;
}

/** The smallest value is black and the largest white. */
export function picture(values, description) {
  const side = Math.ceil(Math.sqrt(values.length));
  const canvas = h("canvas", { class: "picture", width: side, height: side, role: "img", "aria-label": description });
  const grey = d3.scaleLinear(d3.extent(values), [0, 255]).unknown(0);
  const image = new ImageData(side, side);
  values.forEach((value, at) => image.data.fill(grey(value), 4 * at, 4 * at + 3).fill(255, 4 * at + 3, 4 * at + 4));
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}
