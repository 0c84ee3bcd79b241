// The playground: one set of points under the user's line, an SVM and a kNN. Nothing is stored.

import { classChip } from "../plots/marks.js";
import { button, segmented, toggle } from "../ui/controls.js";
import { h, newId } from "../ui/dom.js";
import { page } from "../ui/layout.js";
import { toast } from "../ui/states.js";
import { KnnPanel } from "./knn.js";
import { LinePanel } from "./line.js";
import { CLASSES, MOST_POINTS, point, preset, PRESETS } from "./points.js";
import { SvmPanel } from "./svm.js";

const HEAD = { title: "Playground", lead: "Click a plot to place points, drag your line between them, and see where the real learners put theirs. Nothing is stored." };
const ERASER = "erase";
const TOOLS = [...CLASSES.map((label, code) => [code, classChip(label, CLASSES)]), [ERASER, "Erase"]];
const ERASER_REACH = 0.3;
const LAYERS = { line: "Line", margin: "Margin", regions: "Regions" };

const key = (name) => h("kbd", {}, name);

/** Holds the points, and tells `onchange` of each new list of them. */
class Editor {
  points = [];
  tool = 0;
  hint = h("p", { class: "caption", id: newId() },
    "By keyboard, the arrow keys move the cursor or a handle (further with ",
    key("Shift"), "), ", key("Enter"), " places a point and ", key("Delete"), " erases one.");

  constructor(onchange) {
    this.onchange = onchange;
  }

  replace(points) {
    this.points = points;
    this.onchange(points);
  }

  press(place) {
    if (this.tool === ERASER) this.erase(place);
    else if (this.points.length >= MOST_POINTS) toast(`The playground holds ${MOST_POINTS} points at most.`, "info");
    else this.replace([...this.points, point(place.x, place.y, this.tool)]);
  }

  erase(place) {
    const gap = ({ x, y }) => Math.hypot(x - place.x, y - place.y);
    const nearest = d3.least(this.points, gap);
    if (nearest && gap(nearest) <= ERASER_REACH) this.replace(this.points.filter((each) => each !== nearest));
  }
}

const group = (title, ...content) =>
  h("div", { class: "tool", role: "group", "aria-label": title }, h("span", { "aria-hidden": "true" }, title), h("div", { class: "actions" }, content));

export function playgroundPage() {
  const editor = new Editor((points) => panels.forEach((panel) => panel.show(points)));
  const panels = [
    new LinePanel(editor),
    new SvmPanel().mount("Support vector machine", editor),
    new KnnPanel().mount("Nearest neighbours", editor),
  ];
  const boards = h("div", { class: "boards" }, panels.map(({ element }) => element));
  const toolbar = h("div", { class: "card toolbar" },
    group("Start from",
      PRESETS.map(([name, title]) => button(title, { kind: "small", onclick: () => editor.replace(preset(name)) })),
      button("Clear", { kind: "small quiet", onclick: () => editor.replace([]) })),
    group("Place", segmented("What a click does", TOOLS, editor.tool, (tool) => (editor.tool = tool))),
    group("Show", Object.entries(LAYERS).map(([layer, title]) =>
      toggle(title, true, (on) => boards.classList.toggle(`without-${layer}`, !on)))));
  editor.replace(preset("separable"));
  return page(HEAD, toolbar, boards, editor.hint);
}
