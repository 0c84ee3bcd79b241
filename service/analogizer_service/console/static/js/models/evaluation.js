// A version's scores and confusion matrix on a dataset.

import { getAll, post } from "../api.js";
import { heatMap } from "../plots/heat.js";
import { classChip } from "../plots/marks.js";
import { button, field, select } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { count, percent } from "../ui/format.js";
import { card, columns, stack } from "../ui/layout.js";
import { address } from "../ui/navigation.js";
import { empty, notice, slot, warnings } from "../ui/states.js";
import { pagedList, table } from "../ui/table.js";

const LARGEST_MATRIX = 40;
const SIDE_BY_SIDE = 5;

export async function evaluationTab(version) {
  const names = (await getAll(["datasets"])).map(({ name }) => name);
  if (names.length === 0) {
    return empty("No dataset to score on", "Upload labelled rows that the model has not seen.",
      button("Upload a table", { kind: "primary", href: address(["datasets"]) }));
  }
  const result = slot();
  const choice = select([["", "Choose a dataset…"], ...names], version.dataset?.name, { onchange: load });

  function load() {
    result.load(async () => choice.value && scores(version, choice.value));
  }

  load();
  return stack(h("div", { class: "inline-fields" }, field("Score on", choice)), result);
}

async function scores(version, dataset) {
  const found = await post(["models", version.ref, "evaluate"], { dataset });
  const lead = `${count(found.n_correct)} of ${count(found.n_rows)} rows right: ${percent(found.accuracy)} accuracy, ${percent(found.balanced_accuracy)} balanced.`;
  const cards = [card({ title: "Confusion matrix", lead }, confusion(found)), perClassCard(found)];
  return stack(
    dataset === version.dataset?.name
      && notice("info", "The model was fitted on this dataset, so these scores flatter it. Cross-validation or unseen rows give a fair figure."),
    warnings(found.warnings),
    found.classes.length <= SIDE_BY_SIDE ? columns("even", cards) : cards);
}

function confusion({ classes, confusion_matrix: matrix }) {
  if (classes.length > LARGEST_MATRIX) return mistakes(classes, matrix);
  const axis = (title) => ({ title, heads: classes.map((label) => classChip(label, classes)) });
  return heatMap("Confusion matrix", axis("Actual"), axis("Predicted"), (actual, predicted) => {
    const rows = matrix[actual][predicted];
    const share = rows / d3.sum(matrix[actual]);
    return rows === 0
      ? { text: "0", share: null }
      : { text: count(rows), share, title: `${percent(share)} of ${classes[actual]}` };
  });
}

/** A matrix too large to read, as the cells off its diagonal, largest first. */
function mistakes(classes, matrix) {
  const cells = matrix.flatMap((line, actual) =>
    line.flatMap((rows, predicted) => (rows > 0 && actual !== predicted ? [{ actual, predicted, rows }] : [])));
  return pagedList(15, d3.sort(cells, ({ rows }) => -rows), (items) => table("Mistakes", [
    { title: "Actual", cell: ({ actual }) => classChip(classes[actual], classes) },
    { title: "Mistaken for", cell: ({ predicted }) => classChip(classes[predicted], classes) },
    { title: "Rows", kind: "number", cell: ({ rows }) => count(rows) },
  ], items));
}

function perClassCard({ classes, per_class: perClass }) {
  const score = (title, name) => ({ title, kind: "number", cell: (item) => percent(item[name]) });
  return card({ title: "Each class" }, pagedList(10, perClass, (items) => table("Each class", [
    { title: "Class", cell: ({ label }) => classChip(label, classes) },
    score("Precision", "precision"),
    score("Recall", "recall"),
    score("F1", "f1"),
    { title: "Rows", kind: "number wide-only", cell: ({ support }) => count(support) },
  ], items)));
}
