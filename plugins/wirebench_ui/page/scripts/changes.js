// Tells the page when History or the project's files change, whichever process changed them.

import { call } from "./api.js";
import { byId } from "./dom.js";

const PAUSE_MS = 300;

/**
 * Emits `project`, `history` and `tasks`: once at the start, and then at each change. The page
 * adds `tree` and `environment`, when it has a new one.
 */
export const changes = new EventTarget();

export async function watchForChanges() {
  let known = {};
  for (;;) {
    let problem = "";
    try {
      const revisions = await call("revisions");
      for (const [name, revision] of Object.entries(revisions)) {
        if (JSON.stringify(revision) === JSON.stringify(known[name])) continue;
        changes.dispatchEvent(new CustomEvent(name, { detail: revision }));
      }
      known = revisions;
    } catch (error) {
      problem = error.message;
    }
    const banner = byId("connection");
    if (banner.textContent !== problem) banner.textContent = problem;
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
}
