import { get, getAll } from "../api.js";
import { exampleButton, toFit } from "../datasets/example.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { count, moment } from "../ui/format.js";
import { badge, card, page } from "../ui/layout.js";
import { address } from "../ui/navigation.js";
import { empty } from "../ui/states.js";
import { paged, table } from "../ui/table.js";

const HEAD = { title: "Models", lead: "A model's name answers with its live version." };

function link({ name, version, latest_version: latest }) {
  return h("a", { class: "name", href: address(["models", `${name}@${version ?? latest}`]) }, name);
}

function aliases(model) {
  const badges = Object.entries(model.aliases).map(([alias, version]) =>
    badge(`${alias}: ${version}`, alias === "live" ? "live" : ""));
  return h("div", { class: "badges" }, model.version === null && badge("none live"), badges);
}

const COLUMNS = [
  { title: "Name", cell: link },
  { title: "Aliases", cell: aliases },
  { title: "Versions", kind: "number", cell: ({ n_versions }) => count(n_versions) },
  { title: "Changed", kind: "faint end wide-only", cell: ({ updated_at }) => moment(updated_at) },
];

export async function modelsPage() {
  const fit = (kind) => button("Fit a model", { kind, href: address(["fit"]) });
  if ((await get(["models"], { limit: 0 })).total === 0) {
    return page(HEAD, empty("No models yet", "Fit one to see its boundary, and the rows behind each of its answers.",
      exampleButton(await getAll(["datasets"]), toFit), fit()));
  }
  return page({ ...HEAD, actions: fit("primary") },
    card({ title: "Stored models" },
      paged(25, (query) => get(["models"], query), (items) => table("Models", COLUMNS, items))));
}
