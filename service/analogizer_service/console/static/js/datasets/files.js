// Sends files, and remembers the last one, so that it can be read again with another label.

import { call } from "../api.js";

let last = null;

export async function upload(name, file, options) {
  // The content decides the format: Windows gives a CSV file the media type of Excel.
  const headers = { "Content-Type": "application/octet-stream" };
  const dataset = await call("PUT", ["datasets", name], { query: options, headers, body: file });
  last = { name, revision: dataset.revision, file, options };
  return dataset;
}

/** A function that gives the dataset another label, or null if its file is not at hand. */
export function relabeller({ name, revision }) {
  if (last?.name !== name || last.revision !== revision) return null;
  const { file, options } = last;
  return (label) => upload(name, file, { ...options, label });
}
