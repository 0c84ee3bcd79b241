// The playground's space, and the ready-made sets of points in it.

export const REACH = 3;
export const CLASSES = ["A", "B", "C"];
// The preview route takes no more.
export const MOST_POINTS = 500;

export const clamp = (value) => Math.max(-REACH, Math.min(REACH, value));

export const point = (x, y, code) => ({ x: +clamp(x).toFixed(2), y: +clamp(y).toFixed(2), code });

/** Each draws from `normal`, a standard normal, and is called for one point after another. */
const SHAPES = {
  separable: (normal, at) => blob(normal, [[-1.3, 1.15], [1.3, -1.15]], 0.72, at),
  overlapping: (normal, at) => blob(normal, [[-0.75, 0.65], [0.75, -0.65]], 1, at),
  three: (normal, at) => blob(normal, [[-1.35, 1.05], [1.4, 0.85], [0, -1.35]], 0.65, at),
  ring(normal, at) {
    if (at % 2 === 0) return point(0.55 * normal(), 0.55 * normal(), 0);
    const [angle, radius] = [(2 * Math.PI * at) / SIZE, 2.1 + 0.2 * normal()];
    return point(radius * Math.cos(angle), radius * Math.sin(angle), 1);
  },
};
const SIZE = 60;

function blob(normal, centres, spread, at) {
  const code = at % centres.length;
  return point(centres[code][0] + spread * normal(), centres[code][1] + spread * normal(), code);
}

export const PRESETS = [["separable", "Separable"], ["overlapping", "Overlapping"], ["ring", "Ring"], ["three", "Three classes"]];

/** The same points every time. */
export function preset(name) {
  const draw = d3.randomNormal.source(d3.randomLcg(12))();
  // The tails are pulled in, so that no point strays off the board.
  const normal = () => 2.2 * Math.tanh(draw() / 2);
  return d3.range(SIZE).map((at) => SHAPES[name](normal, at));
}
