import { button } from "./controls.js";
import { h, newId } from "./dom.js";

/** Show a modal question, and resolve to whether the user went ahead. */
export function ask(title, { action, kind = "primary" }, ...content) {
  const heading = h("h2", { id: newId() }, title);
  const dialog = h("dialog", { "aria-labelledby": heading.id },
    h("form", { method: "dialog", class: "stack" }, heading, content,
      h("div", { class: "actions end" },
        button("Cancel", { onclick: () => dialog.close() }),
        button(action, { kind, type: "submit", value: "yes" }))));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}

export const confirmDeletion = (what, consequence) =>
  ask(`Delete ${what}?`, { action: "Delete", kind: "danger solid" }, h("p", {}, consequence));
