// The shell command that does what a form would.

import { currentKey } from "../key.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { card } from "../ui/layout.js";
import { toast } from "../ui/states.js";

/** A POSIX shell gives no character between single quotes a meaning, bar the quote itself. */
const quote = (text) => `'${text.replaceAll("'", String.raw`'\''`)}'`;

const escapeUnits = (text) =>
  text.split("").map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`).join("");

/** Invisible characters are spelled out, so that the command is what it looks like. */
const json = (value) => JSON.stringify(value).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, escapeUnits);

function command(url, body) {
  const fields = Object.entries(body).map(([name, value]) => `    ${json(name)}: ${json(value)}`);
  return [
    `curl ${quote(url.href)}`,
    // The key itself stays off the screen and out of the shell's history.
    currentKey() && '-H "Authorization: Bearer $ANALOGIZER_API_KEY"',
    `-d ${quote(`{\n${fields.join(",\n")}\n  }`)}`,
  ].filter(Boolean).join(" \\\n  ");
}

/** A card whose `show(url, body)` displays the command for that POST. */
export function curlCard() {
  const code = h("code");

  async function copy() {
    getSelection().selectAllChildren(code);
    // Browsers give the clipboard only to HTTPS and localhost.
    await navigator.clipboard?.writeText(code.textContent);
    toast(navigator.clipboard ? "Copied." : "Selected: copy it with the keyboard.");
  }

  const element = card({ title: "The same with curl", tools: button("Copy", { kind: "small", action: copy }) },
    h("pre", {}, code));
  return Object.assign(element, { show: (url, body) => (code.textContent = command(url, body)) });
}
