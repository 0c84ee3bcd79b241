// The API key. It is kept for this browser tab only, and never put in an address.

import { field } from "./ui/controls.js";
import { ask } from "./ui/dialog.js";
import { h } from "./ui/dom.js";
import { notice } from "./ui/states.js";

const ITEM = "analogizer.key";

const forget = document.getElementById("forget-key");
let asking = null;

export const currentKey = () => sessionStorage.getItem(ITEM);

/** Whether the user gave a key. Requests that are refused together share one prompt. */
export function askForKey(refusal) {
  asking ??= prompt(refusal).finally(() => (asking = null));
  return asking;
}

async function prompt(refusal) {
  const input = h("input", {
    type: "password",
    required: true,
    autofocus: true,
    autocomplete: "off",
    pattern: String.raw`\s*[!-~]+\s*`,
    title: "Printable ASCII characters, with no spaces",
  });
  const given = await ask("This server needs a key", { action: "Unlock" },
    h("p", {}, "Enter the value of ", h("code", {}, "ANALOGIZER_API_KEY"),
      ". If none was set, the server's log says where it keeps the key that it generated."),
    refusal && notice("error", refusal),
    field("API key", input, "Kept until you close this tab."));
  if (given) sessionStorage.setItem(ITEM, input.value.trim());
  else sessionStorage.removeItem(ITEM);
  forget.hidden = !given;
  return given;
}

forget.hidden = !currentKey();
forget.addEventListener("click", () => {
  sessionStorage.removeItem(ITEM);
  location.reload();
});
