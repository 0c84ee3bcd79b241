// Predicts one row, and shows the training rows behind the answer.

import { post } from "../api.js";
import { classChip, colourOf } from "../plots/marks.js";
import { button, form, submit } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { number, percent, versus } from "../ui/format.js";
import { bar, caption, card, columns, stack } from "../ui/layout.js";
import { RowViewer } from "../ui/rows.js";
import { warnings } from "../ui/states.js";
import { table } from "../ui/table.js";
import { rowEntry } from "./entry.js";
import { keptRows } from "./kept.js";

const MOST_CLASSES = 6;
const EXAMPLES = 5;
const MOST_NEIGHBOURS = 25;
const AMOUNTS = { contribution: "Contribution", distance: "Distance", similarity: "Similarity" };

export async function predictTab(version) {
  const entry = rowEntry(version);
  const viewer = new RowViewer(version);
  const problems = h("div", { class: "problems" });
  const answer = h("div", { class: "stack", "aria-live": "polite" });
  const reasons = h("div", { class: "problems" });

  function clear() {
    fill(answer, h("p", { class: "placeholder" }, "Press Predict to see the answer, and the training rows behind it."));
    fill(reasons);
  }

  /** Fill in the form with the most complete of some kept rows. */
  async function borrow(offset, limit) {
    const { items } = await keptRows(version, { offset, limit });
    entry.write(d3.least(items, ({ row }) => d3.sum(row, (cell) => cell === null)).row);
    clear();
  }

  async function action() {
    const rows = [entry.read()];
    const prediction = await post(["models", version.ref, "predict"], { rows }).catch((error) => {
      clear();
      throw error;
    });
    const top = Math.min(version.params.k ?? EXAMPLES, MOST_NEIGHBOURS);
    const [explanation] = (await post(["models", version.ref, "explain"], { rows, top })).explanations;
    fill(answer, verdict(version, prediction, viewer.asPictures && Array.isArray(rows[0]) && viewer.picture(rows[0], "Your row")));
    fill(reasons, reasonsCard(explanation, viewer));
  }

  const keepsRows = version.n_support > 0;
  await (keepsRows ? borrow(0, EXAMPLES) : clear());
  const another = () => borrow(d3.randomInt(version.n_support)(), 1);
  return stack(
    columns("even",
      card({ title: "One row", lead: "A value left empty counts as missing." },
        form({ action, problems, class: "stack" }, entry.element, problems,
          h("div", { class: "actions" }, submit("Predict"), keepsRows && button("Borrow a training row", { kind: "quiet", action: another })))),
      card({ title: "Answer" }, answer)),
    reasons);
}

function verdict({ algorithm }, { classes, labels: [label], decision_values, probabilities, warnings: notes }, picture) {
  const [values] = probabilities ?? decision_values;
  const isShare = probabilities !== undefined || algorithm === "knn";
  const length = d3.scaleLinear(isShare ? [0, 1] : d3.extent([0, ...values]), [0.01, 1]);
  const ranked = d3.sort(classes.keys(), (code) => -values[code]).slice(0, MOST_CLASSES);
  const title = probabilities ? "Probability" : isShare ? "Share of the vote" : "Decision value";
  return [
    h("div", { class: "verdict" }, picture, h("output", { "aria-label": "Predicted label" }, classChip(label, classes))),
    warnings(notes),
    table("Decision values", [
      { title: "Class", cell: (code) => classChip(classes[code], classes) },
      { title: "", kind: "grow", cell: (code) => bar(length(values[code]), colourOf(code)) },
      { title, kind: "number", cell: (code) => (isShare ? percent(values[code]) : d3.format(".3f")(values[code])) },
    ], ranked),
  ];
}

function reasonsCard(explanation, viewer) {
  const title = "The rows behind it";
  const { examples } = explanation;
  if (examples.length === 0) return card({ title }, caption("A linear baseline keeps no training rows."));
  const amount = Object.keys(AMOUNTS).find((name) => name in examples[0]);
  const value = (item) => number(item[amount], 3);
  const column = { title: AMOUNTS[amount], kind: "number divide", cell: value, brief: value };
  const list = h("div");
  const draw = () => fill(list, viewer.render(title, examples, [column]));
  const isSvm = amount === "contribution";
  const which = isSvm ? `The support vectors that pull hardest in ${versus(explanation)}` : "Its nearest neighbours";
  const lead = `${which}, each with its ${amount}.`;
  return card({ title, lead, tools: viewer.switch(draw) }, draw(), isSvm && caption(sumOf(explanation)));
}

function sumOf({ examples, rest, intercept, value, positive }) {
  const shown = d3.sum(examples, ({ contribution }) => contribution);
  return `These rows give ${number(shown, 3)}, the others ${number(rest, 3)} and the intercept ${number(intercept, 3)}, `
    + `so f(x) = ${number(value, 3)}. A positive value favours ${positive}.`;
}
