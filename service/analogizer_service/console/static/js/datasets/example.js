// The example table that ships with the service. Its rows are synthetic.

import { send } from "../api.js";
import { button } from "../ui/controls.js";
import { go } from "../ui/navigation.js";
import { upload } from "./files.js";

const NAME = "teas";
const OPTIONS = { label: "tea", id: "sample" };

/** Stores the example, unless one of `datasets` has its name, then goes to `place(name)`. */
export function exampleButton(datasets, place, kind = "primary") {
  async function action() {
    if (!datasets.some(({ name }) => name === NAME)) {
      const response = await send("GET", `examples/${NAME}.csv`);
      await upload(NAME, new File([await response.blob()], `${NAME}.csv`), OPTIONS);
    }
    go(...place(NAME));
  }
  return button("Use the example data", { kind, action });
}

export const toFit = (dataset) => [["fit"], { dataset }];
