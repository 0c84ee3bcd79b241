// One dataset: its label, columns, class balance, warnings and rows.

import { get, remove } from "../api.js";
import { classChip, colourOf } from "../plots/marks.js";
import { button, field, form, select, submit } from "../ui/controls.js";
import { confirmDeletion } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { count, percent, plural } from "../ui/format.js";
import { badge, bar, caption, card, columns, page, stack } from "../ui/layout.js";
import { address, go, refresh } from "../ui/navigation.js";
import { RowViewer } from "../ui/rows.js";
import { toast, warnings } from "../ui/states.js";
import { paged, pagedList, table } from "../ui/table.js";
import { relabeller } from "./files.js";

export async function datasetPage(name) {
  const dataset = await get(["datasets", name]);
  const head = {
    title: name,
    back: { text: "Datasets", href: address(["datasets"]) },
    lead: `${plural(dataset.n_rows, "row")} · ${plural(dataset.columns.length, "column")} · revision ${dataset.revision}`,
    actions: [
      button("Delete", { kind: "danger", action: () => deleteDataset(name) }),
      button("Fit a model", { kind: "primary", href: address(["fit"], { dataset: name }) }),
    ],
  };
  return page(head,
    warnings(dataset.warnings),
    columns("aside", stack(labelCard(dataset), rowsCard(dataset)), columnsCard(dataset)));
}

async function deleteDataset(name) {
  if (!(await confirmDeletion(name, "Its rows are lost. The models fitted on it do not change."))) return;
  await remove(["datasets", name]);
  toast(`Deleted ${name}.`);
  go(["datasets"]);
}

/** The columns that could be the label, as options. */
export const labelChoices = ({ label, columns }) => [
  label === null ? ["", "Choose a column…"] : label,
  ...columns.filter(({ width }) => !(width > 1)).map(({ name }) => name),
];

function labelCard(dataset) {
  const relabel = relabeller(dataset);
  const picker = relabel && labelPicker(dataset, relabel);
  if (dataset.label === null) {
    return card({ title: "Pick the label", lead: "The label is the column that a model learns to predict." },
      picker ?? caption("This dataset has none. Choose one when you fit, or upload the file again."));
  }
  const lead = [plural(dataset.classes.length, "class", "classes"), " in ", h("strong", {}, dataset.label)];
  return card({ title: "Class balance", lead }, balance(dataset), picker);
}

function labelPicker(dataset, relabel) {
  const choice = select(labelChoices(dataset), dataset.label ?? "", { required: true });
  const problems = h("div", { class: "problems" });
  const action = () => relabel(choice.value).then(refresh);
  const confirm = dataset.label === null ? submit("Set label") : button("Change label", { type: "submit" });
  return form({ action, problems, class: "stack" },
    h("div", { class: "inline-fields" }, field("Label column", choice), confirm), problems);
}

function balance({ classes, class_counts: counts }) {
  // Counts go by a label's text, and JavaScript writes some numbers another way: 1.0 as 1.
  const isNumeric = classes.some((label) => typeof label === "number");
  const key = isNumeric ? Number : String;
  const sizeOf = new Map(Object.entries(counts).map(([text, size]) => [key(text), size]));
  const sizes = classes.map((label, code) => ({ label, code, size: sizeOf.get(key(label)) }));
  const [largest, total] = [d3.max(sizes, ({ size }) => size), d3.sum(sizes, ({ size }) => size)];
  return pagedList(10, sizes, (items) => table("Class balance", [
    { title: "Class", cell: ({ label }) => classChip(label, classes) },
    { title: "", kind: "grow", cell: ({ size, code }) => bar(size / largest, colourOf(code)) },
    { title: "Rows", kind: "number", cell: ({ size }) => count(size) },
    { title: "Share", kind: "number", cell: ({ size }) => percent(size / total) },
  ], items));
}

function columnsCard(dataset) {
  return card({ title: "Columns", lead: "How each one was read." },
    pagedList(16, dataset.columns, (items) => table("Columns", [
      { title: "Name", cell: ({ name }) => h("span", { class: "text" }, name) },
      { title: "Kind", cell: ({ kind, width }) => badge(width > 1 ? `${count(width)} numbers` : kind, kind) },
      { title: "Missing", kind: "number", cell: ({ missing }) => count(missing) },
    ], items)));
}

function rowsCard(dataset) {
  const viewer = new RowViewer(dataset);
  const rows = paged(viewer.pageSize, (query) => get(["datasets", dataset.name, "rows"], query),
    (items) => viewer.render("Rows", items));
  return card({ title: "Rows", tools: viewer.switch(rows.reload) }, rows);
}
