import { address } from "../ui/navigation.js";

/** The fit form with this version's settings filled in, and those of `changes`. */
export function refitAddress({ name, dataset, label, params }, changes = {}) {
  const settings = { name, dataset: dataset?.name, label, ...params, ...changes };
  // A version reports gamma beside sigma, but a request may give only one.
  if (params.sigma) delete settings.gamma;
  if (params.class_weight instanceof Object) {
    Object.assign(settings, { class_weight: "labels", label_weights: JSON.stringify(params.class_weight) });
  }
  return address(["fit"], Object.entries(settings).filter(([, value]) => value != null));
}
