import { segmented, slider } from "../ui/controls.js";
import { plural } from "../ui/format.js";
import { LearnerPanel } from "./panel.js";

const KERNELS = [["linear", "Linear"], ["rbf", "RBF"], ["poly", "Cubic"], ["laplacian", "Laplacian"]];

/** 1, 2, 5, 10, 20, … from one power of ten to another. */
const decades = (first, last) =>
  [...d3.cross(d3.range(first, last), [1, 2, 5], (power, digit) => Number(`${digit}e${power}`)), 10 ** last];

export class SvmPanel extends LearnerPanel {
  settings = { kernel: "rbf", C: 10, gamma: 0.2 };

  controls() {
    const { kernel, C, gamma } = this.settings;
    this.gamma = slider("Gamma", decades(-2, 1), gamma, this.setter("gamma"));
    return [
      segmented("Kernel", KERNELS, kernel, this.setter("kernel")),
      slider("C", decades(-2, 3), C, this.setter("C")),
      this.gamma,
    ];
  }

  arrange() {
    this.gamma.inert = this.settings.kernel === "linear";
  }

  fields() {
    const { kernel, C, gamma } = this.settings;
    return { algorithm: "svm", kernel, C, resolution: 80, ...(kernel !== "linear" && { gamma }), ...(kernel === "poly" && { coef0: 1 }) };
  }

  present({ kept }, points) {
    this.board.showPoints(points, (at) => ({ ringed: kept.includes(at) }));
    return `Only the ${plural(kept.length, "ringed support vector")} decide where the boundary lies.`;
  }
}
