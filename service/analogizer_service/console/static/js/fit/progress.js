// Following one job to its end.

import { get, post } from "../api.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";

const POLL_MS = 200;

export const isActive = ({ state }) => state === "queued" || state === "running";

export const progressBar = ({ model, progress }) =>
  h("progress", { max: 1, value: progress, "aria-label": `Progress of ${model}` });

export function cancelButton({ id }, kind = "") {
  // A conflict means that the job ended first, which its next reading shows.
  const action = () => post(["jobs", id, "cancel"]).catch((error) => {
    if (error.code !== "conflict") throw error;
  });
  return button("Cancel", { kind, action });
}

/** Show the job in `place` until it ends or the user leaves, and return it as last seen. */
export async function follow(job, place) {
  const [state, share, bar] = [h("strong", { role: "status" }), h("span"), progressBar(job)];
  const panel = h("div", { class: "card progress-panel" }, h("div", {}, state, share), bar, cancelButton(job));
  place.append(panel);
  panel.scrollIntoView({ block: "nearest" });
  try {
    while (isActive(job) && panel.isConnected) {
      const text = job.state === "queued" ? "Waiting for a trainer…" : "Fitting…";
      if (state.textContent !== text) state.textContent = text;
      share.textContent = `${Math.floor(100 * job.progress)}%`;
      bar.value = job.progress;
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      job = await get(["jobs", job.id]);
    }
    return job;
  } finally {
    panel.remove();
  }
}
