import { segmented, slider, toggle } from "../ui/controls.js";
import { SIDE, x, y } from "./board.js";
import { LearnerPanel } from "./panel.js";

const VOTES = [["uniform", "Equal votes"], ["distance", "Nearer counts more"]];

export class KnnPanel extends LearnerPanel {
  settings = { k: 1, weights: "uniform", condense: false };

  controls() {
    const { k, weights, condense } = this.settings;
    this.voting = [
      segmented("Votes", VOTES, weights, this.setter("weights")),
      slider("k", d3.range(1, 26), k, this.setter("k")),
    ];
    return [this.voting, toggle("Condense: keep only what k = 1 needs", condense, this.setter("condense"))];
  }

  arrange() {
    const { k, condense } = this.settings;
    for (const control of this.voting) control.inert = condense;
    this.voting[1].set(condense ? 1 : k);
  }

  fields(points) {
    const { k, weights, condense } = this.settings;
    return { algorithm: "knn", resolution: 160, ...(condense ? { condense } : { k: Math.min(k, points.length), weights }) };
  }

  present({ kept, params: { k, condense } }, points) {
    this.board.showPoints(points, (at) => ({ faded: !kept.includes(at) }));
    if (k > 1) return `The ${k} nearest points vote.`;
    const sites = d3.Delaunay.from(kept, (at) => x(points[at].x), (at) => y(points[at].y));
    this.board.behind.append("path").attr("class", "extra cells").attr("d", sites.voronoi([0, 0, SIDE, SIDE]).render());
    return condense
      ? `Condensing keeps ${kept.length} of the points; the faded ones are dropped.`
      : "Each point rules its Voronoi cell: the places nearest to it.";
  }
}
