// A model's versions: promote, roll back and delete.

import { call, getAll, remove } from "../api.js";
import { button } from "../ui/controls.js";
import { confirmDeletion } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { learner, moment, percent, plural } from "../ui/format.js";
import { badge, card } from "../ui/layout.js";
import { address, go } from "../ui/navigation.js";
import { toast } from "../ui/states.js";
import { pagedList, table } from "../ui/table.js";

export const aliasBadges = ({ aliases }) => aliases.map((alias) => badge(alias, alias === "live" ? "live" : ""));

const placeOf = ({ name, version }, tab) => ["models", `${name}@${version}`, tab];

export async function versionsTab({ name }) {
  const versions = d3.sort(await getAll(["models", name, "versions"]), ({ version }) => -version);
  const live = versions.find(({ aliases }) => aliases.includes("live"));
  const columns = [
    {
      title: "Version",
      cell: (each) => h("div", { class: "badges" },
        h("a", { class: "name", href: address(placeOf(each, "overview")) }, `Version ${each.version}`), aliasBadges(each)),
    },
    { title: "Learner", kind: "wide-only", cell: ({ params }) => learner(params) },
    { title: "Accuracy", kind: "number wide-only", cell: ({ cv }) => (cv ? percent(cv.accuracy) : "–") },
    { title: "Made", kind: "faint wide-only", cell: ({ created_at }) => moment(created_at) },
    { title: "", kind: "end", cell: (each) => actionsOf(each, live, versions) },
  ];
  const tools = button("Delete model", { kind: "danger small", action: () => deleteModel(name, versions.length) });
  return card({ title: "Versions", lead: `Requests to ${name} go to the live one.`, tools },
    pagedList(15, versions, (items) => table("Versions", columns, items)));
}

function actionsOf(each, live, versions) {
  const isOlder = each.version < live?.version;
  const act = (text, kind, action) =>
    button(text, { kind: `small ${kind}`, action, "aria-label": `${text}: version ${each.version}` });
  const other = live ?? versions.find((version) => version !== each);
  return h("div", { class: "actions end" },
    each !== live && act(isOlder ? "Roll back" : "Promote", "", () => makeLive(each)),
    each.aliases.length === 0 && other && act("Delete", "quiet danger", () => deleteVersion(each, other)));
}

async function makeLive(chosen) {
  await call("PUT", ["models", chosen.name, "aliases", "live"], { json: { version: chosen.version } });
  toast(`Version ${chosen.version} is live.`);
  go(placeOf(chosen, "versions"));
}

async function deleteVersion({ name, version }, shownNext) {
  if (!(await confirmDeletion(`version ${version} of ${name}`, "It cannot be brought back."))) return;
  await remove(["models", `${name}@${version}`]);
  toast(`Deleted version ${version}.`);
  go(placeOf(shownNext, "versions"));
}

async function deleteModel(name, count) {
  if (!(await confirmDeletion(name, `Its ${plural(count, "version")} will be lost, and requests to it will fail.`))) return;
  await remove(["models", name]);
  toast(`Deleted ${name}.`);
  go(["models"]);
}
