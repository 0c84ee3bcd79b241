// Tables, and paging through a long list.

import { button } from "./controls.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { slot } from "./states.js";

/** A region that scrolls sideways, by keyboard too. */
export const scroller = (label, content) =>
  h("div", { class: "scroller", tabindex: 0, role: "group", "aria-label": label }, content);

/** A column is {title, cell(item), kind}, where `kind` is the class of its cells. */
export function table(label, columns, items) {
  const shown = columns.filter(Boolean);
  return scroller(label,
    h("table", { class: "list", "aria-label": label },
      h("thead", {}, h("tr", {}, shown.map(({ title, kind }) => h("th", { scope: "col", class: kind }, title)))),
      h("tbody", {}, items.map((item) =>
        h("tr", {}, shown.map(({ cell, kind }) => h("td", { class: kind }, cell(item))))))));
}

/** `read({offset, limit})` gives {items, total}, and `render(items)` shows them. */
export function paged(limit, read, render) {
  const content = slot();
  const position = h("span", { role: "status" });
  const previous = button("Previous", { kind: "small", onclick: () => turnTo(offset - limit) });
  const next = button("Next", { kind: "small", onclick: () => turnTo(offset + limit) });
  const pager = h("div", { class: "pager", hidden: true }, position, previous, next);
  let offset = 0;
  let total = 1;

  function turnTo(start) {
    if (start < 0 || start >= Math.max(total, 1)) return;
    offset = start;
    content.load(async () => {
      const page = await read({ offset: start, limit });
      if (start !== offset) return null;
      total = page.total;
      position.textContent = `${count(start + 1)}–${count(start + page.items.length)} of ${count(total)}`;
      previous.ariaDisabled = String(start === 0);
      next.ariaDisabled = String(start + limit >= total);
      pager.hidden = total <= limit;
      return render(page.items);
    });
  }

  turnTo(0);
  return Object.assign(h("div", { class: "paged" }, content, pager), { reload: () => turnTo(offset) });
}

/** `paged`, for a list that is already here. */
export const pagedList = (limit, items, render) =>
  paged(limit, ({ offset }) => ({ items: items.slice(offset, offset + limit), total: items.length }), render);
