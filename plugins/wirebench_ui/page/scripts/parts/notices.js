// What the page says by itself: empty states, problems, notes and passing confirmations.

import { byId, element } from "../dom.js";

const TOAST_MS = 4000;
let toastTimer;

export function empty(title, ...advice) {
  return element("div.empty", element("h3", title), advice);
}

export function problem({ code, message }) {
  const label = code ? element("code", code) : null;
  return element("p.notice.bad", { role: "alert" }, label, message);
}

export function notes(texts = []) {
  return texts.map((text) => element("p.notice", text));
}

export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => byId("toast").replaceChildren(), TOAST_MS);
}
