// What the SVM's panel and the kNN's share: a board that a learner redraws.

import { drawRegions, outline } from "../plots/regions.js";
import { fill, h } from "../ui/dom.js";
import { card } from "../ui/layout.js";
import { Board, SIDE } from "./board.js";
import { CLASSES } from "./points.js";
import { coalesced, hasTwoClasses, NEEDS_POINTS, preview } from "./preview.js";

/** An element whose `say(mood, headline, detail)` reports on a panel. */
export function statusLine() {
  const element = h("p", { class: "status", role: "status" });
  element.say = (mood, headline, detail) => fill(element, h("strong", { class: mood }, headline), " ", detail);
  return element;
}

export class LearnerPanel {
  /**
   * A subclass has `controls()`, `fields(points)` for the request, and `present(reply, points)`,
   * which marks the points and returns a sentence about the result.
   */
  mount(title, editor) {
    this.board = new Board(title, editor);
    this.regions = this.board.behind.append("g");
    this.status = statusLine();
    this.element = card({ title }, this.board.element, this.status, h("div", { class: "knobs" }, this.controls()));
    this.refit = coalesced(this.element, () => this.#refit(this.points));
    return this;
  }

  show(points) {
    this.points = points;
    this.board.showPoints(points);
    this.refit();
  }

  /** A listener that sets one of the panel's settings. */
  setter(name) {
    return (value) => {
      this.settings[name] = value;
      this.arrange();
      this.refit();
    };
  }

  async #refit(points) {
    if (!hasTwoClasses(points)) return this.#blank("", NEEDS_POINTS);
    const reply = await preview(points, this.fields(points)).catch((error) => this.#blank("bad", "No fit.", error.message));
    if (!reply || points !== this.points) return;
    const model = { algorithm: reply.params.algorithm, ...reply };
    // A class keeps its colour when an earlier one has no points.
    const outlines = outline(reply, model).map((each) => ({ ...each, code: CLASSES.indexOf(reply.classes[each.code]) }));
    this.board.behind.selectChildren(".extra").remove();
    drawRegions(this.regions, outlines, reply, SIDE, SIDE);
    this.status.say("", `${reply.n_correct} of ${points.length} right.`, this.present(reply, points));
  }

  #blank(...message) {
    this.board.behind.selectAll("path").remove();
    this.board.showPoints(this.points);
    this.status.say(...message);
  }
}
