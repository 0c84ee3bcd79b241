// Numbers, times and settings as people read them.

const LEARNERS = { svm: "SVM", knn: "kNN", logistic: "Logistic regression", perceptron: "Perceptron" };

export const count = d3.format(",");
export const percent = d3.format(".1%");

/** A computed number, to a few significant digits. With `trim` as "~", trailing zeros go. */
export function number(value, digits = 4, trim = "") {
  if (value == null) return "–";
  const size = Math.abs(value);
  const isExtreme = size !== 0 && (size < 1e-4 || size >= 1e9);
  return d3.format(isExtreme ? `.${digits - 1}${trim}e` : `,.${digits}${trim}r`)(value);
}

export const plural = (n, one, many = `${one}s`) => `${count(n)} ${n === 1 ? one : many}`;

export const moment = (timestamp) =>
  new Date(timestamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const duration = (seconds) =>
  seconds < 1 ? `${Math.max(1, Math.round(seconds * 1000))} ms` : `${number(seconds, 3)} s`;

export function setting(value) {
  if (typeof value === "number") return Number.isInteger(value) ? String(value) : number(value, 4, "~");
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** "SVM · rbf · C 10 · gamma 0.1" */
export function learner(params) {
  const values = ["C", "gamma", "k"].filter((name) => name in params);
  return [
    LEARNERS[params.algorithm],
    params.kernel ?? params.metric,
    ...values.map((name) => `${name} ${setting(params[name])}`),
    params.condense && "condensed",
  ].filter(Boolean).join(" · ");
}

export const versus = ({ positive, negative }) => `${positive} vs ${negative ?? "the rest"}`;
