// Modal dialogs. The browser keeps the focus inside, closes on Escape, and gives the focus back.

import { button, element, fill } from "../dom.js";
import { problem } from "./notices.js";

export function inform(title, content, { wide = false } = {}) {
  const close = button("Close", () => dialog.close());
  const dialog = open(title, element("header", element("h2", title), close), content);
  dialog.classList.toggle("wide", wide);
}

/** Runs `action` once the user agrees. If it fails, the dialog stays open and says why. */
export function confirm({ title, content, label, danger = false, action }) {
  const failure = element("div");
  const agree = element(danger ? "button.danger" : "button.primary", label);
  async function onsubmit(event) {
    event.preventDefault();
    agree.disabled = true;
    try {
      await action();
      dialog.close();
    } catch (error) {
      fill(failure, problem(error));
    }
    agree.disabled = false;
  }
  const footer = element("footer", button("Cancel", () => dialog.close()), agree);
  const form = element("form", { onsubmit }, content, failure, footer);
  const dialog = open(title, element("header", element("h2", title)), form);
}

function open(title, ...content) {
  const attributes = { "aria-label": title, onclose: () => dialog.remove() };
  const dialog = element("dialog", attributes, content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function textField(attributes = {}) {
  return element("input", { type: "text", autocomplete: "off", spellcheck: "false", ...attributes });
}

/** Each field under its title. */
export function labelled(fields) {
  return Object.entries(fields).map(([title, field]) => {
    field.ariaLabel = title;
    return element("label.field", title, field);
  });
}
