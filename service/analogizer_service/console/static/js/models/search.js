// The scores of a search, as a heat map and as a list.

import { heatMap, heatScale } from "../plots/heat.js";
import { button } from "../ui/controls.js";
import { percent, plural, setting } from "../ui/format.js";
import { caption, card, columns } from "../ui/layout.js";
import { empty } from "../ui/states.js";
import { pagedList, table } from "../ui/table.js";
import { refitAddress } from "./refit.js";

const FIRST_CHOICES = ["C", "gamma", "k"];
const NEGLIGIBLE_GAP = 0.01;

export function searchTab(version) {
  const { search } = version;
  if (!search?.results.some(({ params }) => Object.keys(params).length > 0)) {
    return empty("This version was not searched", "A search scores many settings, such as C and gamma, and keeps the best.",
      button("Fit with a search", { kind: "primary", href: refitAddress(version, { search: "auto" }) }));
  }
  const searched = new Set(search.results.flatMap(({ params }) => Object.keys(params)));
  const names = [...new Set([...FIRST_CHOICES.filter((name) => searched.has(name)), ...searched])];
  return columns("aside", mapCard(search, names), listCard(search, names));
}

const textOf = (params, name) => (name in params ? setting(params[name]) : "–");

function mapCard({ results, scoring, best_params: best }, [first, second, ...others]) {
  const [down, across] = second ? [first, second] : [undefined, first];
  const levels = (name) => [...new Set(d3.sort(results, ({ params }) => +params[name]).map(({ params }) => params[name]))];
  const [rows, cells] = [levels(down), levels(across)];
  const axis = (name, values) => ({ title: name ?? "", heads: values.map((value) => (value === undefined ? "" : setting(value))) });
  const top = d3.rollup(results, (group) => d3.max(group, ({ score }) => score) ?? null,
    ({ params }) => params[down], ({ params }) => params[across]);
  const range = d3.extent([...top.values()].flatMap((line) => [...line.values()]));
  // By the logarithm of the gap to the best, or one hopeless candidate would make the rest look alike.
  const closeness = d3.scaleSymlog([0, range[1] - range[0]], [1, 0]).constant(NEGLIGIBLE_GAP);

  function cellAt(row, column) {
    const score = top.get(rows[row]).get(cells[column]);
    if (score == null) return { text: score === null ? "failed" : "", share: null };
    return { text: percent(score), share: closeness(range[1] - score), best: best[down] === rows[row] && best[across] === cells[column] };
  }

  const title = second ? `${first} × ${second}` : first;
  return card({ title, lead: `The ${scoring.replaceAll("_", " ")} of each setting on held-out folds.` },
    heatMap("Search scores", axis(down, rows), axis(across, cells), cellAt),
    heatScale(...range.map(percent)),
    others.length > 0 && caption(`Each cell is the best over ${others.join(" and ")}.`));
}

function listCard({ results }, names) {
  const ranked = d3.sort(results, ({ score }) => -(score ?? -1));
  return card({ title: "Ranking", lead: plural(results.length, "candidate") },
    pagedList(8, ranked, (items) => table("Candidates", [
      ...names.map((name) => ({ title: name, cell: ({ params }) => textOf(params, name) })),
      { title: "Score", kind: "number prose", cell: ({ score, error }) => error ?? percent(score) },
    ], items)));
}
