import { getAll } from "../api.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { badge, card, page } from "../ui/layout.js";
import { address } from "../ui/navigation.js";
import { empty } from "../ui/states.js";
import { pagedList, table } from "../ui/table.js";
import { exampleButton } from "./example.js";
import { uploader } from "./upload.js";

const COLUMNS = [
  { title: "Name", cell: ({ name }) => h("a", { class: "name", href: address(["datasets", name]) }, name) },
  { title: "Rows", kind: "number", cell: ({ n_rows }) => count(n_rows) },
  { title: "Label", cell: ({ label }) => (label === null ? badge("none") : h("span", { class: "text" }, label)) },
  { title: "Revision", kind: "number wide-only", cell: ({ revision }) => String(revision) },
  {
    title: "",
    kind: "end wide-only",
    cell: ({ name }) => button("Fit", { kind: "small", href: address(["fit"], { dataset: name }), "aria-label": `Fit ${name}` }),
  },
];

export async function datasetsPage() {
  const datasets = await getAll(["datasets"]);
  return page({ title: "Datasets", lead: "Tables of labelled rows for a model to learn from." },
    uploader(datasets.map(({ name }) => name)),
    datasets.length > 0
      ? card({ title: "Stored datasets" }, pagedList(25, datasets, (items) => table("Datasets", COLUMNS, items)))
      : empty("No datasets yet", "Bring a table of your own, start with a small example, or see how the learners think in the playground.",
        exampleButton(datasets, (name) => [["datasets", name]]),
        button("Open the playground", { href: address(["playground"]) })));
}
