// Buttons and form controls, all built on native elements so that the keyboard works on them.

import { fill, h, newId } from "./dom.js";
import { failure, toast } from "./states.js";

export const NAME_RULE = {
  required: true,
  pattern: String.raw`[A-Za-z0-9][A-Za-z0-9._\-]{0,99}`,
  title: "Letters, digits, dots, underscores and hyphens, starting with a letter or digit",
  autocapitalize: "off",
  spellcheck: "false",
};

/** A link if it has `href`. Otherwise it runs `action`, and is busy until that ends. */
export function button(text, { kind = "", action, ...properties } = {}) {
  const tag = properties.href ? "a" : "button";
  const type = properties.href ? null : "button";
  const element = h(tag, { class: `button ${kind}`, type, ...properties }, text);
  if (action) {
    element.addEventListener("click", () =>
      whileBusy(element, action).catch((error) => toast(error.message, "error")));
  }
  return element;
}

/** A busy button ignores presses but, unlike a disabled one, keeps the focus. */
async function whileBusy(element, work) {
  if (element.ariaBusy) return;
  element.ariaBusy = "true";
  try {
    await work();
  } finally {
    element.ariaBusy = null;
  }
}

/** A form that runs `action`, shows its error in `problems` and marks the fields named there. */
export function form({ action, problems, ...properties }, ...children) {
  const element = h("form", properties, children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    const mark = (errors) => {
      for (const control of element.elements) {
        control.ariaInvalid = errors.some(({ loc }) => loc.includes(control.name)) ? "true" : null;
      }
    };
    mark([]);
    fill(problems);
    whileBusy(element.querySelector("[type=submit]"), action).catch((error) => {
      mark(error.errors ?? []);
      fill(problems, failure(error)).scrollIntoView({ block: "nearest" });
    });
  });
  return element;
}

export const submit = (text) => button(text, { kind: "primary", type: "submit" });

export function field(label, control, hint) {
  control.id = newId();
  const help = hint && h("small", { id: newId() }, hint);
  if (help) control.setAttribute("aria-describedby", help.id);
  return h("div", { class: "field" }, h("label", { for: control.id }, label), control, help);
}

const pairs = (options) => options.map((option) => (Array.isArray(option) ? option : [option, option]));

/** Options are values, or [value, text] pairs. */
export const optionsOf = (options, chosen) =>
  pairs(options).map(([value, text]) => h("option", { value, selected: value === chosen }, text));

export const select = (options, chosen, properties = {}) =>
  h("select", properties, optionsOf(options, chosen));

/** One choice among a few, all in view. */
export function segmented(label, options, chosen, onchange) {
  const name = newId();
  return h("div", { class: "segmented", role: "radiogroup", "aria-label": label },
    pairs(options).map(([value, text]) =>
      h("label", {},
        h("input", { type: "radio", name, checked: value === chosen, onchange: () => onchange(value) }),
        h("span", {}, text))));
}

export function toggle(label, checked, onchange) {
  const input = h("input", { type: "checkbox", checked, onchange: () => onchange?.(input.checked) });
  return h("label", { class: "toggle" }, input, label);
}

/** A slider over `values`. Its `set(value)` moves it to the last of them that is no larger. */
export function slider(label, values, chosen, oninput, show = String) {
  const input = h("input", { type: "range", id: newId(), min: 0, max: values.length - 1 });
  const reading = h("span", { class: "reading", "aria-hidden": "true" });
  const element = h("div", { class: "slider" }, h("label", { for: input.id }, label), input, reading);
  element.set = (value) => {
    input.value = d3.bisectRight(values, value) - 1;
    input.ariaValueText = reading.textContent = show(value);
  };
  input.addEventListener("input", () => {
    element.set(values[input.value]);
    oninput(values[input.value]);
  });
  element.set(chosen);
  return element;
}
