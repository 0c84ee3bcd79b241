// Shows the page that the address's fragment names.

import { datasetPage } from "./datasets/detail.js";
import { datasetsPage } from "./datasets/list.js";
import { jobsPage } from "./fit/jobs.js";
import { fitPage } from "./fit/page.js";
import { modelPage } from "./models/detail.js";
import { modelsPage } from "./models/list.js";
import { playgroundPage } from "./playground/page.js";
import { button } from "./ui/controls.js";
import { address, here } from "./ui/navigation.js";
import { empty, failure, spinner } from "./ui/states.js";

const SECTIONS = new Map([
  ["datasets", ([name]) => (name ? datasetPage(name) : datasetsPage())],
  ["fit", (_, query) => fitPage(query)],
  ["models", ([ref, tab]) => (ref ? modelPage(ref, tab) : modelsPage())],
  ["jobs", jobsPage],
  ["playground", playgroundPage],
]);
const PATIENCE_MS = 200;

const main = document.querySelector("main");
let visits = 0;
let lastPlace = null;

function missingPage() {
  const home = button("Go to the datasets", { href: address(["datasets"]) });
  return empty("There is no such page", "Check the address.", home);
}

async function build(section, parts, query) {
  try {
    return await (SECTIONS.get(section) ?? missingPage)(parts, query);
  } catch (error) {
    return failure(error, show);
  }
}

async function show() {
  const visit = ++visits;
  const { parts: [section = "datasets", ...parts], query } = here();
  for (const link of document.querySelectorAll(".masthead nav a")) {
    link.ariaCurrent = link.hash === address([section]) ? "page" : null;
  }
  const slow = setTimeout(() => visit === visits && main.replaceChildren(spinner()), PATIENCE_MS);
  const page = await build(section, parts, query);
  clearTimeout(slow);
  if (visit !== visits) return;
  main.replaceChildren(page);
  document.title = [main.querySelector("h1")?.textContent, "Analogizer"].filter(Boolean).join(" · ");
  settle(`${section}/${parts[0] ?? ""}`);
}

/** A new page starts at its top; another tab of the same page keeps the reader's place. */
function settle(place) {
  if (place === lastPlace) {
    (main.querySelector(".tabs [aria-current]") ?? main).focus({ preventScroll: true });
  } else if (lastPlace !== null) {
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  }
  lastPlace = place;
}

addEventListener("hashchange", show);
show();
