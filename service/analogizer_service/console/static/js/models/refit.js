import { address } from "../ui/navigation.js";

/** The fit form with this version's settings filled in, and those of `changes`. */
export function refitAddress({ name, dataset, label, params }, changes = {}) {
  const settings = { name, dataset: dataset?.name, label, ...params, ...changes };
  return address(["fit"], Object.entries(settings).filter(([, value]) => value != null));
}
