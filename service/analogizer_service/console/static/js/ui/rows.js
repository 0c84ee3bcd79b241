// Users' rows, as a table of cells or, where they are square images, as pictures.

import { classChip } from "../plots/marks.js";
import { picture, pictureSide } from "../plots/picture.js";
import { toggle } from "./controls.js";
import { h } from "./dom.js";
import { count } from "./format.js";
import { caption } from "./layout.js";
import { table } from "./table.js";

const MOST_COLUMNS = 40;
const MOST_LISTED = 4;
// A narrower table is more often a square number of measurements than an image.
const LIKELY_PICTURE_SIDE = 8;

function cell(value) {
  if (value === null) return h("span", { class: "missing" }, "missing");
  if (!Array.isArray(value)) return h("span", { class: "text", title: String(value) }, String(value));
  return `[${value.slice(0, MOST_LISTED).map(String).join(", ")}${value.length > MOST_LISTED ? ", …" : ""}]`;
}

/** Shows items {index, id, label, row} of a dataset or a version, whose `columns` they follow. */
export class RowViewer {
  constructor({ columns, classes, label }) {
    Object.assign(this, { columns, classes: classes ?? [], label: label ?? "Label" });
    this.side = pictureSide(columns);
    this.asPictures = this.side >= LIKELY_PICTURE_SIDE;
    this.pageSize = this.asPictures ? 30 : 10;
  }

  /** The switch between cells and pictures, if the rows could be pictures. */
  switch(redraw) {
    return this.side > 0 && toggle("Show as pictures", this.asPictures, (on) => {
      this.asPictures = on;
      redraw();
    });
  }

  picture(row, description) {
    return picture(row.filter((_, at) => this.columns[at].kind !== "ignored").flat(), description);
  }

  /** `extras` are table columns that go between an item's label and its cells. */
  render(title, items, extras = []) {
    return this.asPictures ? this.#gallery(title, items, extras) : this.#table(title, items, extras);
  }

  #chip(item) {
    return item.label == null ? cell(null) : classChip(item.label, this.classes);
  }

  #gallery(title, items, extras) {
    return h("ul", { class: "gallery", "aria-label": title }, items.map((item) =>
      h("li", {},
        this.picture(item.row, `Row ${item.index}`),
        this.classes.length > 0 && this.#chip(item),
        h("small", {}, String(item.id ?? `row ${item.index}`)),
        extras.filter(({ brief }) => brief).map(({ brief }) => h("strong", {}, brief(item))))));
  }

  #table(title, items, extras) {
    const cells = this.columns.slice(0, MOST_COLUMNS).map(({ name, kind }, at) => (
      { title: name, kind: kind === "number" && "number", cell: ({ row }) => cell(row[at]) }));
    return [
      table(title, [
        { title: "Row", kind: "number faint", cell: ({ index }) => String(index) },
        items.some(({ id }) => id != null) && { title: "Id", cell: ({ id }) => cell(id) },
        this.classes.length > 0 && { title: this.label, cell: (item) => this.#chip(item) },
        ...extras,
        ...cells,
      ], items),
      cells.length < this.columns.length
        && caption(`The first ${MOST_COLUMNS} of ${count(this.columns.length)} columns.`),
    ];
  }
}
