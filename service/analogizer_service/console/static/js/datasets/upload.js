// The drop zone, and the form that follows a drop.

import { button, field, form, NAME_RULE, select, submit } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { go } from "../ui/navigation.js";
import { notice } from "../ui/states.js";
import { upload } from "./files.js";

// They go by the API's names, because its error messages do. A list holds the possible values.
const OPTIONS = [
  ["id", "The column of row ids."],
  ["weight", "The column of row weights."],
  ["ignore", "Columns to leave out: a,b"],
  ["keep", "Ids, text or dates to use after all."],
  ["categorical", "Columns of numeric codes."],
  ["numeric", "Columns where text means missing."],
  ["missing", "Texts that mean missing: NA,?"],
  ["sheet", "The worksheet to read."],
  ["skip", "Lines above the table."],
  ["header", "Whether a row names the columns.", ["true", "false"]],
  ["delimiter", "What separates the cells.", ["comma", "semicolon", "tab", "pipe", "space"]],
  ["decimal", "The decimal mark.", [".", ","]],
  ["dates", "Day first, or month first.", ["dmy", "mdy"]],
  ["ragged", "What to do with uneven rows.", ["pad", "skip"]],
  ["format", "The kind of file.", ["csv", "tsv", "json", "jsonl", "libsvm", "parquet", "xlsx"]],
];
const bytes = d3.format(".3~s");

const nameOf = (file) =>
  file.name.replace(/(\.[^.]*)?(\.gz)?$/, "").replace(/[^\w.-]+/g, "-").replace(/^[._-]+|-+$/g, "").slice(0, 100);

/** `taken` holds the names in use. */
export function uploader(taken) {
  const details = h("div");
  const input = h("input", { type: "file", "aria-label": "File", onchange: () => take(input.files[0]) });
  const zone = h("label", {
    class: "drop-zone",
    ondragover(event) {
      event.preventDefault();
      zone.classList.add("over");
    },
    ondragleave: () => zone.classList.remove("over"),
    ondrop(event) {
      event.preventDefault();
      zone.classList.remove("over");
      take(event.dataTransfer.files[0]);
    },
  }, input,
  h("strong", {}, "Drop a table here, or ", h("u", {}, "choose a file")),
  h("small", {}, "CSV, TSV, Excel, JSON, JSON Lines, Parquet or LIBSVM, plain or gzipped"));

  function take(file) {
    if (!file) return;
    zone.hidden = true;
    fill(details, uploadForm(file, taken, discard)).querySelector("input").focus();
  }

  function discard() {
    fill(details);
    input.value = "";
    zone.hidden = false;
    input.focus();
  }

  return h("div", {}, zone, details);
}

function optionField([name, hint, values]) {
  return field(name, values ? select([["", "From the file"], ...values], "", { name }) : h("input", { name }), hint);
}

function uploadForm(file, taken, discard) {
  const name = h("input", { ...NAME_RULE, value: nameOf(file), oninput: checkName });
  const replacing = notice("warning", "A dataset has this name. Uploading replaces its rows, as a new revision.");
  const problems = h("div", { class: "problems" });
  const more = h("details", {}, h("summary", {}, "Reading options"),
    h("div", { class: "fields three" }, OPTIONS.map(optionField)));

  function checkName() {
    replacing.hidden = !taken.includes(name.value);
  }

  async function action() {
    const options = Object.fromEntries(new FormData(element));
    const dataset = await upload(name.value, file, options).catch((error) => {
      more.open ||= error.code === "ambiguous_table";
      throw error;
    });
    go(["datasets", dataset.name]);
  }

  const element = form({ action, problems, class: "card stack", "aria-label": "Upload" },
    h("div", {}, h("h2", {}, file.name), h("p", { class: "lead" }, `${bytes(file.size)}B`)),
    h("div", { class: "fields" },
      field("Dataset name", name),
      field("Label column", h("input", { name: "label", placeholder: "Pick it after the upload" }))),
    replacing, more, problems,
    h("div", { class: "actions" }, submit("Upload"), button("Choose another file", { kind: "quiet", onclick: discard })));
  checkName();
  return element;
}
