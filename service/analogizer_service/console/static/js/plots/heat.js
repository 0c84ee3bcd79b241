// A heat map that is also a table, so that every value can be read as well as seen.

import { h } from "../ui/dom.js";
import { scroller } from "../ui/table.js";

// One hue, ever further from the page's own lightness: its order survives any colour blindness.
const onLight = d3.interpolateLab("#eef0ff", "#312e9e");
const onDark = d3.interpolateLab("#1f2238", "#a9b1ff");
const shade = (share) => `light-dark(${onLight(share)}, ${onDark(share)})`;
const STRONG = 0.64;

function heatCell({ text, share, best, title }) {
  const cell = h("td", { class: best && "best", title }, text, best && h("small", {}, "best"));
  if (share !== null) {
    cell.style.background = shade(share);
    cell.style.color = share > STRONG ? "light-dark(#fff, #0b0b1a)" : "light-dark(#0b0b1a, #fff)";
  }
  return cell;
}

/**
 * `across` and `down` are {title, heads}. `cellAt(row, column)` gives {text, share, best, title},
 * where `share` is from 0 to 1, or null for no colour.
 */
export function heatMap(label, down, across, cellAt) {
  const heads = across.heads.map((head) => h("th", { scope: "col" }, head));
  for (const head of heads) head.style.width = `${100 / heads.length}%`;
  return scroller(label,
    h("table", { class: "heat", "aria-label": label },
      h("thead", {},
        h("tr", {}, h("td"), h("th", { class: "axis-name", colspan: across.heads.length }, across.title)),
        h("tr", {}, h("th", { class: "axis-name corner" }, down.title), heads)),
      h("tbody", {}, down.heads.map((head, row) =>
        h("tr", {},
          h("th", { scope: "row" }, head),
          across.heads.map((_, column) => heatCell(cellAt(row, column))))))));
}

export function heatScale(low, high) {
  const ramp = h("span", { class: "ramp" });
  ramp.style.background = `linear-gradient(to right, ${d3.quantize(shade, 6).join(", ")})`;
  return h("div", { class: "legend heat-scale", "aria-hidden": "true" }, low, ramp, high);
}
