// The fits that are queued, running or over, kept up to date.

import { get } from "../api.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { moment } from "../ui/format.js";
import { badge, card, page } from "../ui/layout.js";
import { address } from "../ui/navigation.js";
import { empty } from "../ui/states.js";
import { paged, table } from "../ui/table.js";
import { cancelButton, isActive, progressBar } from "./progress.js";

const HEAD = { title: "Jobs", lead: "A fit goes on after you leave its page." };
const POLL_MS = 1000;

function outcome(job) {
  if (isActive(job)) return h("div", { class: "running" }, progressBar(job), cancelButton(job, "small"));
  if (job.state !== "succeeded") return job.error?.detail;
  return h("a", { href: address(["models", `${job.model}@${job.version}`]) }, `Version ${job.version}`);
}

const COLUMNS = [
  { title: "Model", cell: ({ model }) => h("span", { class: "name" }, model) },
  { title: "State", cell: ({ state }) => badge(state, state) },
  { title: "Outcome", kind: "grow prose", cell: outcome },
  { title: "Queued", kind: "faint wide-only", cell: ({ created_at }) => moment(created_at) },
];

export async function jobsPage() {
  if ((await get(["jobs"], { limit: 0 })).total === 0) {
    return page(HEAD, empty("No jobs yet", "Every fit shows up here, with its progress.",
      button("Fit a model", { kind: "primary", href: address(["fit"]) })));
  }
  const list = paged(15, (query) => get(["jobs"], query), (jobs) => {
    const element = table("Jobs", COLUMNS, jobs);
    if (jobs.some(isActive)) watch(jobs.filter(isActive), element, list.reload);
    return element;
  });
  return page(HEAD, card({ title: "Newest first" }, list));
}

/** Move the bars in place, so that a Cancel button keeps the focus, until a job changes state. */
function watch(active, element, reload) {
  setTimeout(async () => {
    if (!element.isConnected) return;
    const now = await Promise.all(active.map(({ id }) => get(["jobs", id]))).catch(() => []);
    now.forEach(({ progress }, at) => (element.querySelectorAll("progress")[at].value = progress));
    if (active.every(({ state }, at) => state === now[at]?.state)) watch(active, element, reload);
    else reload();
  }, POLL_MS);
}
