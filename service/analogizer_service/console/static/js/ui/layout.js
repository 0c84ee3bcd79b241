// The frames that every page is made of.

import { h, newId } from "./dom.js";

export const page = ({ title, back, badge, lead, actions }, ...content) =>
  h("div", { class: "stack" },
    h("header", { class: "page-head" },
      h("div", {},
        back && h("a", { class: "back", href: back.href }, back.text),
        h("div", { class: "title" }, h("h1", {}, title), badge),
        lead && h("p", { class: "lead" }, lead)),
      actions && h("div", { class: "actions" }, actions)),
    content);

export function card({ title, lead, tools }, ...content) {
  const heading = h("h2", { id: newId() }, title);
  return h("section", { class: "card", "aria-labelledby": heading.id },
    h("header", {},
      h("div", {}, heading, lead && h("p", { class: "lead" }, lead)),
      tools && h("div", { class: "actions" }, tools)),
    content);
}

export const stack = (...content) => h("div", { class: "stack" }, content);

/** Side by side where there is room: `even`, or a wide column and then an `aside`. */
export const columns = (kind, ...content) => h("div", { class: `columns ${kind}` }, content);

export const badge = (text, kind = "") => h("span", { class: `badge ${kind}` }, text);

export const caption = (...content) => h("p", { class: "caption" }, content);

/** [name, value] pairs, as `stats` tiles or a list of `facts`. */
export const figures = (kind, entries) =>
  h("dl", { class: kind }, entries.filter(Boolean).map(([name, value]) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, value))));

/** A bar that fills `share` of its track. */
export function bar(share, kind = "") {
  const filled = h("span");
  filled.style.width = `${100 * share}%`;
  return h("span", { class: `bar ${kind}`, "aria-hidden": "true" }, filled);
}
