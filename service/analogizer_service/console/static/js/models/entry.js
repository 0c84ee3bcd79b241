// The inputs for one row. Each gives {element, read(), write(row)}, with rows in column order.

import { ApiError } from "../error.js";
import { field, select } from "../ui/controls.js";
import { h } from "../ui/dom.js";

const MOST_INPUTS = 24;

export function rowEntry(version) {
  const { columns } = version;
  const isWide = columns.length > MOST_INPUTS || columns.some(({ width }) => width > 1);
  return isWide ? listEntry(columns) : fieldsEntry(version);
}

function fieldsEntry({ columns, scaling }) {
  const inputs = columns.map(({ name, kind }) =>
    kind === "category" && Object.hasOwn(scaling.categories, name)
      ? categoryInput(scaling.categories[name])
      : typedInput(kind));
  return {
    element: h("div", { class: "fields narrow" }, columns.map(({ name }, at) => field(name, inputs[at].control))),
    read: () => inputs.map((input) => input.read()),
    write: (row) => inputs.forEach((input, at) => input.write(row[at])),
  };
}

function categoryInput(categories) {
  const levels = [...categories.filter((level) => level !== null), null];
  const control = select(levels.map((level) => (level === null ? "(missing)" : String(level))));
  return {
    control,
    read: () => levels[control.selectedIndex],
    write: (value) => (control.selectedIndex = levels.indexOf(levels.includes(value) ? value : null)),
  };
}

function typedInput(kind) {
  const isNumber = kind === "number";
  const control = h("input", { type: isNumber ? "number" : "text", step: isNumber && "any", placeholder: "missing" });
  return {
    control,
    read: () => (control.value === "" ? null : isNumber ? control.valueAsNumber : control.value),
    write: (value) => (control.value = value ?? ""),
  };
}

function listEntry(columns) {
  const control = h("textarea", { rows: 7, required: true, spellcheck: "false" });
  const order = columns.length > 1 ? `from ${columns[0].name} to ${columns.at(-1).name}` : `for ${columns[0].name}`;

  function read() {
    try {
      return JSON.parse(control.value);
    } catch {
      throw new ApiError({ detail: "The row is not valid JSON. Write it as [1, 2.5, null]." });
    }
  }

  return {
    element: field("Row", control, `A JSON array of the values ${order}, with null for a missing one.`),
    read,
    write: (row) => (control.value = `[${row.map((cell) => JSON.stringify(cell)).join(", ")}]`),
  };
}
