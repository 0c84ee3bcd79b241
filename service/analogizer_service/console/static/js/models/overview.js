// A version's decision regions, settings and machines.

import { get } from "../api.js";
import { boundaryPlot } from "../plots/boundary.js";
import { field, select } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { count, moment, number, setting, versus } from "../ui/format.js";
import { badge, caption, card, columns, figures, stack } from "../ui/layout.js";
import { slot, warnings } from "../ui/states.js";
import { pagedList, table } from "../ui/table.js";

const MOST_HELD = 6;
const PRINCIPAL = ["", "Principal axis"];
const ROUTINE = ["algorithm", "time_limit", "seed", "scoring", "cv"];

export function overviewTab(version) {
  return stack(columns("aside", regionsCard(version), settingsCard(version)), machinesCard(version));
}

function regionsCard(version) {
  const title = "Decision regions";
  if ((version.params.kernel ?? version.params.metric)?.startsWith("precomputed")) {
    return card({ title }, caption("A precomputed matrix has no features to draw regions over."));
  }
  const names = version.columns.filter(({ kind, width }) => kind !== "category" && !(width > 1)).map(({ name }) => name);
  const plot = slot(() => regions(version, {}));
  const choose = version.columns.length > 2 && names.length >= 2;
  return card({ title, tools: choose && axisChoosers(names, (axes) => plot.load(() => regions(version, axes))) }, plot);
}

/** Both axes are principal, or they are two different features. */
function axisChoosers(names, onchange) {
  const x = select([PRINCIPAL, ...names], "", { onchange: () => changed(x, y) });
  const y = select([PRINCIPAL, ...names], "", { onchange: () => changed(y, x) });

  function changed(moved, other) {
    if (!moved.value) other.value = "";
    else if (!other.value || other.value === moved.value) other.value = names.find((name) => name !== moved.value);
    onchange({ x: x.value, y: y.value });
  }

  return h("div", { class: "axes" }, field("Across", x), field("Up", y));
}

async function regions(version, axes) {
  // As fine as the reply stays small: it has a value for each class and machine at each point.
  const values = version.classes.length + version.machines.length;
  const resolution = Math.max(24, Math.min(140, Math.floor(Math.sqrt(250_000 / values))));
  const grid = await get(["models", version.ref, "boundary"], { ...axes, resolution });
  return stack(
    boundaryPlot(grid, version),
    caption(viewNote(grid), grid.points.length < grid.n_support
      && ` ${count(grid.points.length)} of the ${count(grid.n_support)} kept rows are shown.`),
    warnings(grid.warnings));
}

function viewNote({ view, held }) {
  const offPlane = "Rows lie off this plane, so one may appear in another class's region.";
  if (view === "whole") return [badge("Whole space"), " The model has no other features."];
  if (view === "projection") {
    return [badge("Projection"), ` The plane in which the training rows vary most. ${offPlane}`];
  }
  const values = Object.entries(held).map(([name, value]) => `${name} = ${value === null ? "missing" : setting(value)}`);
  const listed = values.length <= MOST_HELD ? values.join(", ") : "their typical values";
  return [badge("Slice"), ` The other features are held at ${listed}. ${offPlane}`];
}

function settingsCard({ params, dataset, label, created_at: created }) {
  const set = Object.entries(params).filter(([name, value]) => value !== null && value !== false && !ROUTINE.includes(name));
  return card({ title: "Settings" }, figures("facts", [
    dataset && ["dataset", `${dataset.name}, revision ${dataset.revision}`],
    label && ["label", label],
    ...set.map(([name, value]) => [name, setting(value)]),
    ["made", moment(created)],
  ]));
}

function machinesCard({ machines }) {
  const figure = (title, name, kind = "") => ({ title, kind: `number ${kind}`, cell: (machine) => number(machine[name]) });
  return machines.length > 0 && card({ title: "Machines", lead: "One for each two-class problem that the model solves." },
    pagedList(10, machines, (items) => table("Machines", [
      { title: "Problem", cell: (machine) => h("span", { class: "text" }, versus(machine)) },
      figure("Margin", "margin"),
      figure("Intercept", "intercept"),
      figure("Objective", "objective", "wide-only"),
      figure("KKT gap", "kkt_gap", "wide-only"),
    ], items)));
}
