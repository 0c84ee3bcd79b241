// What is shown while there is nothing else to show: loading, empty, failed, warned, done.

import { ApiError } from "../error.js";
import { fill, h } from "./dom.js";

const TOAST_MS = 5000;

export const spinner = () => h("div", { class: "loading", role: "status" }, "Loading…");

export const notice = (kind, ...children) =>
  h("div", { class: `notice ${kind}`, role: kind === "error" ? "alert" : null }, h("div", {}, children));

export const warnings = (messages) =>
  messages.length > 0 && notice("warning", messages.map((message) => h("p", {}, message)));

export const empty = (title, text, ...actions) =>
  h("div", { class: "empty" }, h("h2", {}, title), h("p", {}, text),
    actions.length > 0 && h("div", { class: "actions" }, actions));

/** The API's own words, with the places that it points at. */
export function failure(error, retry) {
  if (!(error instanceof ApiError)) console.error(error);
  const places = (error.errors ?? []).filter(({ message }) => !error.message.includes(message));
  return notice("error",
    h("p", {}, error.message),
    places.length > 0 && h("ul", {}, places.map(({ message }) => h("li", {}, message))),
    error.code && h("code", {}, error.code),
    retry && h("button", { class: "button small", type: "button", onclick: retry }, "Try again"));
}

/** An element whose `load(work)` shows what `work` gives. The latest call wins. */
export function slot(work) {
  const element = h("div", { class: "slot" });
  let calls = 0;
  element.load = async (work) => {
    const call = ++calls;
    element.ariaBusy = "true";
    if (!element.hasChildNodes()) element.append(spinner());
    const content = await work().catch((error) => failure(error, () => element.load(work)));
    if (call !== calls) return;
    fill(element, content).ariaBusy = null;
  };
  if (work) element.load(work);
  return element;
}

export function toast(message, kind = "success") {
  const element = notice(kind, message);
  document.getElementById("toasts").append(element);
  setTimeout(() => element.remove(), kind === "error" ? 3 * TOAST_MS : TOAST_MS);
}
