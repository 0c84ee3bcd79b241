// Straight lines against points. A line is {normal, offset}: normal · p + offset is p's distance from it.

export const distance = ({ normal, offset }, { x, y }) => normal[0] * x + normal[1] * y + offset;

/** The line coef · p + intercept = 0. */
export function lineOf(coef, intercept) {
  const length = Math.hypot(...coef);
  return { normal: coef.map((part) => part / length), offset: intercept / length };
}

export const lineThrough = (a, b) => lineOf([a.y - b.y, b.x - a.x], a.x * b.y - b.x * a.y);

/** A line has two sides, so it sets the first class that has points against all the others. */
export function sidesOf(points) {
  const first = d3.min(points, ({ code }) => code);
  return points.map(({ code }) => (code === first ? 1 : -1));
}

/** How far each point is on its own side of the line, turned whichever way suits more points. */
export function clearances(line, points) {
  const sides = sidesOf(points);
  const signed = points.map((point, at) => sides[at] * distance(line, point));
  const turn = d3.sum(signed, Math.sign) < 0 ? -1 : 1;
  return { turn, values: signed.map((value) => turn * value) };
}

/** Two sets can be separated just if the origin is outside the hull of their differences. */
export function isSeparable(points) {
  const sides = sidesOf(points);
  const [near, far] = [1, -1].map((side) => corners(points.filter((_, at) => sides[at] === side).map(({ x, y }) => [x, y])));
  const differences = d3.cross(near, far, (a, b) => [a[0] - b[0], a[1] - b[1]]);
  if (differences.some(([x, y]) => x === 0 && y === 0)) return false;
  // Seen from outside, the hull fills less than half of the horizon.
  const angles = d3.sort(differences.map(([x, y]) => Math.atan2(y, x)));
  return d3.max(d3.pairs([...angles, angles[0] + 2 * Math.PI], (a, b) => b - a)) > Math.PI + 1e-6;
}

const corners = (places) => (places.length > 3 ? d3.polygonHull(places) : places);

/** The corners of the strip between two distances from the line, long enough to cross the board. */
export function strip({ normal: [u, v], offset }, from, to, length = 20) {
  const at = (across, along) => ({ x: (across - offset) * u - along * v, y: (across - offset) * v + along * u });
  return [at(from, -length), at(from, length), at(to, length), at(to, -length)];
}
