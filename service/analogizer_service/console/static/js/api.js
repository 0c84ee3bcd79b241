// Calls to the public API, which is all that the console uses.

import { ApiError } from "./error.js";
import { askForKey, currentKey } from "./key.js";

// Relative, so that the console also works under a proxy's prefix.
const ROOT = new URL("../api/v1/", location.href);
const LARGEST_PAGE = 10_000;

export function urlOf(parts, query = {}) {
  const url = new URL(parts.map(encodeURIComponent).join("/"), ROOT);
  for (const [name, value] of Object.entries(query)) {
    if (value !== "" && value != null) url.searchParams.set(name, value);
  }
  return url;
}

/** The successful response to a request. Asks for the key when the server wants one. */
export async function send(method, url, { headers = {}, body } = {}) {
  for (;;) {
    const key = currentKey();
    const authorization = key ? { Authorization: `Bearer ${key}` } : {};
    const request = { method, body, headers: { ...headers, ...authorization }, cache: "no-store" };
    const response = await fetch(url, request).catch(() => {
      throw new ApiError({ detail: "The server did not answer. Check that it is running." });
    });
    if (response.ok) return response;
    const error = await errorOf(response);
    if (!["unauthorized", "forbidden"].includes(error.code)) throw error;
    // Another request may have got a new key in the meantime.
    if (key === currentKey() && !(await askForKey(key && error.message))) throw error;
  }
}

async function errorOf(response) {
  const isOurs = response.headers.get("Content-Type")?.startsWith("application/problem+json");
  const detail = `The server, or a proxy before it, answered with status ${response.status}.`;
  return new ApiError(isOurs ? await response.json() : { detail });
}

/** Integers too long for a JavaScript number, such as ids, keep their digits as text. */
function parse(text) {
  if (!/[:,[]-?\d{16,}[,\]}]/.test(text)) return JSON.parse(text);
  return JSON.parse(text, (_, value, context) =>
    /^-?\d{16,}$/.test(context?.source) && !Number.isSafeInteger(value) ? context.source : value);
}

export async function call(method, parts, { query, json, ...request } = {}) {
  if (json !== undefined) {
    request = { headers: { "Content-Type": "application/json" }, body: JSON.stringify(json) };
  }
  const response = await send(method, urlOf(parts, query), request);
  return response.status === 204 ? null : parse(await response.text());
}

export const get = (parts, query) => call("GET", parts, { query });
export const post = (parts, json, query) => call("POST", parts, { json, query });
export const remove = (parts) => call("DELETE", parts);

/** Every item of a list. */
export async function getAll(parts) {
  const items = [];
  for (;;) {
    const page = await get(parts, { offset: items.length, limit: LARGEST_PAGE });
    items.push(...page.items);
    if (page.items.length < LARGEST_PAGE) return items;
  }
}
