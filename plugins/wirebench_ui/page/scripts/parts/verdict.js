// What a comparison found, in the same words for a snapshot and for two History entries.

import { element } from "../dom.js";
import { counted } from "../text/wording.js";
import { notes } from "./notices.js";

/** `alike` is what to say when there is no difference. */
export function verdict({ changes = [], ignored, truncated }, alike) {
  const count = (truncated ? "More than " : "") + counted(changes.length, "difference");
  const text = (changes.length ? count : alike) + (ignored ? ` (${ignored} ignored)` : "");
  return element(changes.length ? "h3.verdict.bad" : "h3.verdict.good", text);
}

export function caveats({ error, warnings = [] }) {
  return notes(error ? [`Compared as text. ${error}`, ...warnings] : warnings);
}
