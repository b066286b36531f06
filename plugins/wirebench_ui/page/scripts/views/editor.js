// A request's body, to change for a send. The file is never written.

import { button, element } from "../dom.js";

// Edits outlive a look at History or at another request, and end with the page.
const drafts = new Map();

/** `{view, editedBody}`, or null if the request has no text body. */
export function bodyEditor(item, { body }) {
  if (body === null) return null;
  const attributes = { "aria-label": "Request body", spellcheck: "false", oninput: update };
  const field = element("textarea.editor", attributes);
  const state = element("span.muted.grow");
  const reset = button("Reset", restore, { class: "quiet" });
  field.value = body;
  // A text area has line endings of its own, so this is what "unchanged" looks like in it.
  const saved = field.value;
  field.value = drafts.get(item) ?? saved;
  field.setSelectionRange(0, 0);

  function update() {
    const edited = field.value !== saved;
    if (edited) drafts.set(item, field.value);
    else drafts.delete(item);
    reset.hidden = !edited;
    state.textContent = edited
      ? "Edited: sent in place of the saved body, and not saved."
      : "Edit it to try something else. The saved file is never changed.";
  }

  function restore() {
    field.value = saved;
    field.focus();
    update();
  }

  /** Null while the saved body stands. */
  function editedBody() {
    return field.value === saved ? null : field.value;
  }

  update();
  return { view: element("div.stack", field, element("div.toolbar", state, reset)), editedBody };
}
