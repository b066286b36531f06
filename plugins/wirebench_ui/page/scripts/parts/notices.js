// What the page says by itself: empty states, problems, notes and passing confirmations.

import { byId, element } from "../dom.js";

const TOAST_MS = { plain: 4000, bad: 10_000 };
let toastTimer;

export function empty(title, ...advice) {
  return element("div.empty", element("h3", title), advice);
}

export function problem({ code, message }) {
  const label = code ? element("code", code) : null;
  return element("p.notice.bad", { role: "alert" }, label, message);
}

/** For an action that has no place of its own to say why it failed. */
export function failed({ message }) {
  toast(message, "bad");
}

export function notes(texts = []) {
  return texts.map((text) => element("p.notice", text));
}

export function toast(text, tone = "plain") {
  byId("toast").dataset.tone = tone;
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), TOAST_MS[tone]);
}
