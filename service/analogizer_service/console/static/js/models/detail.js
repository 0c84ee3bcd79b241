// One version of a model: its headline figures, and a tab for each way to look at it.

import { get, send, urlOf } from "../api.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { count, duration, learner, percent } from "../ui/format.js";
import { badge, figures, page } from "../ui/layout.js";
import { address } from "../ui/navigation.js";
import { slot, warnings } from "../ui/states.js";
import { evaluationTab } from "./evaluation.js";
import { keptRowsTab, keptRowsTitle } from "./kept.js";
import { overviewTab } from "./overview.js";
import { predictTab } from "./predict.js";
import { refitAddress } from "./refit.js";
import { searchTab } from "./search.js";
import { aliasBadges, versionsTab } from "./versions.js";

export async function modelPage(ref, tab = "overview") {
  const found = await get(["models", ref]);
  // Every tab asks for this version by number, whatever an alias comes to mean meanwhile.
  const version = { ...found, ref: `${found.name}@${found.version}` };
  const tabs = [
    ["overview", "Overview", overviewTab],
    ["predict", "Predict", predictTab],
    ["evaluate", "Evaluate", evaluationTab],
    ["search", "Search", searchTab],
    version.n_support > 0 && ["rows", keptRowsTitle(version), keptRowsTab],
    ["versions", "Versions", versionsTab],
  ].filter(Boolean);
  const [current, , content] = tabs.find(([id]) => id === tab) ?? tabs[0];
  const links = tabs.map(([id, title]) =>
    h("a", { href: address(["models", version.ref, id]), "aria-current": id === current && "page" }, title));
  return page(head(version),
    headline(version),
    warnings(version.warnings),
    h("nav", { class: "tabs", "aria-label": "Views of this model" }, links),
    slot(async () => content(version)));
}

function head(version) {
  return {
    title: version.name,
    back: { text: "Models", href: address(["models"]) },
    badge: [badge(`version ${version.version}`), aliasBadges(version)],
    lead: learner(version.params),
    actions: [
      button("Export", { action: () => download(version) }),
      button("Fit again", { kind: "primary", href: refitAddress(version) }),
    ],
  };
}

function headline(version) {
  const { cv, n_rows: rows, n_support: kept } = version;
  return figures("stats", [
    cv ? [`Accuracy, ${cv.folds}-fold`, percent(cv.accuracy)] : ["Classes", count(version.classes.length)],
    ["Training rows", count(rows)],
    kept > 0 && [keptRowsTitle(version), [count(kept), h("small", {}, percent(kept / rows))]],
    ["Time to fit", duration(version.fit_seconds)],
  ]);
}

/** A plain link could not carry the key. */
async function download({ ref, name, version }) {
  const response = await send("GET", urlOf(["models", ref, "export"]));
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: `${name}-${version}.analogizer` }).click();
  URL.revokeObjectURL(href);
}
