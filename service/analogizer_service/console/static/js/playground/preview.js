// Asks the server's learners about the playground's points.

import { post } from "../api.js";
import { CLASSES, REACH } from "./points.js";

export const hasTwoClasses = (points) => new Set(points.map(({ code }) => code)).size > 1;

export const NEEDS_POINTS = "Place points of at least two classes.";

export const preview = (points, fields, labels = points.map(({ code }) => CLASSES[code])) =>
  post(["preview"], {
    rows: points.map(({ x, y }) => [x, y]),
    labels,
    x: [-REACH, REACH],
    y: [-REACH, REACH],
    ...fields,
  });

/**
 * Wrap `work` so that it runs once at a time. Calls made meanwhile become one more run, so a
 * dragged slider never builds up a queue. `element` is busy until the last run ends.
 */
export function coalesced(element, work) {
  let wanted = false;
  return async () => {
    wanted = true;
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      while (wanted) {
        wanted = false;
        await work();
      }
    } finally {
      element.ariaBusy = null;
    }
  };
}
