// The form that fits a model. The address's query may fill in any of its fields.

import { getAll, post, urlOf } from "../api.js";
import { labelChoices } from "../datasets/detail.js";
import { exampleButton, toFit } from "../datasets/example.js";
import { ApiError } from "../error.js";
import { button, field, form, NAME_RULE, optionsOf, select, submit } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { card, columns, page, stack } from "../ui/layout.js";
import { address, go } from "../ui/navigation.js";
import { empty, notice, toast } from "../ui/states.js";
import { curlCard } from "./curl.js";
import { applies, GROUPS, keyOf, requestOf } from "./fields.js";
import { follow } from "./progress.js";

const HEAD = { title: "Fit a model", lead: "Each fit adds a numbered version, and earlier ones are kept." };

export async function fitPage(query) {
  const datasets = await getAll(["datasets"]);
  return page(HEAD, datasets.length > 0
    ? fitForm(datasets, query)
    : empty("Nothing to learn from yet", "A fit needs a dataset.",
      exampleButton(datasets, toFit), button("Upload a table", { href: address(["datasets"]) })));
}

function fitForm(datasets, query) {
  const source = sourceFields(datasets, query);
  const curl = curlCard();
  const problems = h("div", { class: "problems" });
  const shown = new Map(Object.values(GROUPS).flat().map((each) => [each, controlOf(each, query)]));
  const group = (name) => h("div", { class: "fields" }, GROUPS[name].map((each) => shown.get(each)));
  const values = () => Object.fromEntries(new FormData(element));

  function request() {
    const settings = requestOf(values());
    return { ...source.request("from" in settings), ...settings };
  }

  function update() {
    const now = values();
    for (const [each, control] of shown) control.hidden = !applies(each, now);
    curl.show(urlOf(source.path()), request());
  }

  const action = () => run(source.path(), request(), problems);
  const element = form({ action, problems, oninput: update },
    columns("aside",
      stack(
        card({ title: "Data" }, source.element),
        card({ title: "Learner" }, group("learner")),
        card({ title: "Tuning and scoring" }, group("judging"),
          h("details", {}, h("summary", {}, "More settings"), group("more")))),
      h("div", { class: "stack sticky" }, curl, submit("Fit"), problems)));
  update();
  return element;
}

function controlOf(each, query) {
  const name = keyOf(each);
  const value = query.get(name) ?? each.value;
  const control = each.options
    ? select(each.options, value, { name })
    : h("input", { name, value, placeholder: each.placeholder, autocomplete: "off" });
  return field(each.title, control, each.hint);
}

/** The dataset, its label and the model's name, which follows the dataset's until it is edited. */
function sourceFields(datasets, query) {
  const names = datasets.map(({ name }) => name);
  // A model whose dataset is gone must not be fitted again on whichever comes first.
  const mustChoose = query.has("name") && !names.includes(query.get("dataset"));
  const options = mustChoose ? [["", "Choose a dataset…"], ...names] : names;
  const dataset = select(options, query.get("dataset"), { name: "dataset", required: true, oninput: adopt });
  const label = select([], null, { name: "label", required: true });
  const name = h("input", { ...NAME_RULE, value: query.get("name") });
  const chosen = () => datasets.find(({ name }) => name === dataset.value) ?? { label: null, columns: [] };

  function adopt() {
    fill(label, optionsOf(labelChoices(chosen()), query.get("label")));
    // A browser shows a new default only in an input that the user has not typed in.
    if (!query.has("name")) name.defaultValue = dataset.value;
  }

  adopt();
  return {
    element: h("div", { class: "fields three" }, field("Dataset", dataset), field("Label", label), field("Model name", name)),
    path: () => ["models", name.value, "fit"],
    // A fit that inherits would otherwise take the other version's label, not the one shown.
    request: (inherits) => ({
      dataset: dataset.value,
      ...((inherits || label.value !== (chosen().label ?? "")) && { label: label.value }),
    }),
  };
}

async function run(path, request, place) {
  // A fit that is over at once answers with its version, and any other with its job.
  const reply = await post(path, request, { wait: 0 });
  const job = "state" in reply ? await follow(reply, place) : { ...reply, state: "succeeded", model: reply.name };
  if (!place.isConnected) return;
  if (job.state === "failed") throw new ApiError(job.error);
  if (job.state === "cancelled") {
    fill(place, notice("info", "The fit was cancelled. No version was made."));
  } else {
    toast(`Fitted version ${job.version} of ${job.model}.`);
    go(["models", `${job.model}@${job.version}`]);
  }
}
