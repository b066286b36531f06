// The keys that work anywhere. A view offers a key by putting `data-key` on a control.

import { byId, element } from "./dom.js";
import { inform } from "./parts/dialogs.js";

export const SEND_KEYS = navigator.platform.startsWith("Mac") ? "⌘ Enter" : "Ctrl Enter";

const FIELDS = { "/": "request-search", h: "history-filter", e: "environment" };

const CHORDS = { Enter: "send", s: "save" };

const GUIDE = [
  ["/", "Search the requests"],
  ["h", "Filter History"],
  ["e", "Choose the environment"],
  ["↑ ↓", "Move in a list, and Enter to open"],
  [SEND_KEYS, "Send the open request"],
  [SEND_KEYS.replace("Enter", "S"), "Save its edit"],
  ["b", "Edit its body"],
  ["1 2 3 4", "Switch the response's tab"],
  ["Space", "Pick a History entry to compare"],
  ["s", "Keep the open entry as a request"],
  ["Esc", "Leave a field or a dialog"],
];

export function shortcutGuide() {
  const row = ([keys, meaning]) => [
    element("dt", keys.split(" ").map((key) => element("kbd", key))),
    element("dd", meaning),
  ];
  return element("dl.keys", GUIDE.map(row));
}

export function startShortcuts() {
  byId("shortcuts").addEventListener("click", showGuide);
  addEventListener("keydown", (event) => {
    const action = document.querySelector("dialog[open]") ? null : actionOf(event);
    if (action) {
      event.preventDefault();
      action();
    }
  });
}

function showGuide() {
  inform("Keys", shortcutGuide());
}

function actionOf({ key, target, ctrlKey, metaKey, altKey, repeat }) {
  if (ctrlKey || metaKey) return key in CHORDS && !repeat ? offered(CHORDS[key]) : null;
  if (target.matches("input:not([type=checkbox]), textarea, select")) {
    return key === "Escape" ? () => byId("view").focus() : null;
  }
  if (altKey) return null;
  if (key === "?") return showGuide;
  return Object.hasOwn(FIELDS, key) ? () => byId(FIELDS[key]).focus() : offered(key);
}

function offered(key) {
  const control = document.querySelector(`main:not([inert]) [data-key="${CSS.escape(key)}"]`);
  if (!control) return null;
  return () => {
    if (key.length === 1) control.focus();
    control.click();
  };
}
