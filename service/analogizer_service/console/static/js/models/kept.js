// The training rows that a version keeps: an SVM's support vectors, or a kNN's stored rows.

import { get } from "../api.js";
import { h } from "../ui/dom.js";
import { number, versus } from "../ui/format.js";
import { card } from "../ui/layout.js";
import { RowViewer } from "../ui/rows.js";
import { paged } from "../ui/table.js";

export const keptRowsTitle = ({ algorithm }) => (algorithm === "svm" ? "Support vectors" : "Stored rows");

export const keptRows = ({ ref }, query) => get(["models", ref, "support-vectors"], query);

/** A row can serve several machines. These columns show the one in which it weighs most. */
function coefficientColumns({ machines }) {
  const main = ({ coefficients }) => d3.greatest(coefficients, ({ value }) => Math.abs(value));
  const machine = (item) => [
    h("span", { class: "text" }, versus(machines[main(item).machine])),
    item.coefficients.length > 1 && h("small", {}, ` +${item.coefficients.length - 1}`),
  ];
  return [
    machines.length > 1 && { title: "Machine", cell: machine },
    { title: "Coefficient", kind: "number", cell: (item) => number(main(item).value, 3) },
    { title: "Slack", kind: "number divide", cell: (item) => d3.format(".2f")(main(item).slack) },
  ].filter(Boolean);
}

export function keptRowsTab(version) {
  const isSvm = version.algorithm === "svm";
  const title = keptRowsTitle(version);
  const viewer = new RowViewer(version);
  const rows = paged(viewer.pageSize, (query) => keptRows(version, query),
    (items) => viewer.render(title, items, isSvm ? coefficientColumns(version) : []));
  const lead = isSvm
    ? "The rows that hold the boundary in place. Slack is 0 on the margin, and above 1 on the wrong side."
    : "The rows that may vote.";
  return card({ title, lead, tools: viewer.switch(rows.reload) }, rows);
}
