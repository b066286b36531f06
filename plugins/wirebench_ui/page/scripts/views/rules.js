// A snapshot's ignore rules. Each is added or removed alone, so none that is saved can be lost.

import { button, element, fill } from "../dom.js";

/** `show(rules)` lists the saved rules; with none given, it hides the box. */
export function rulesBox({ add, remove }) {
  const list = element("ul", { "aria-label": "Ignore rules" });
  const field = element("input", {
    type: "text",
    required: true,
    "aria-label": "New rule",
    placeholder: "Add: /items/*/id or //requestId",
    spellcheck: "false",
  });
  function onsubmit(event) {
    event.preventDefault();
    add(field.value.trim(), () => (field.value = ""));
  }
  const form = element("form", { onsubmit }, field, element("button", "Add"));
  const view = element("div.rules", element("b", "Ignore rules"), list, form);

  function row(rule) {
    const attributes = { class: "quiet", "aria-label": `Stop ignoring ${rule}` };
    const control = button("✕", ({ detail }) => detail < 2 && remove(rule), attributes);
    return element("li", element("code.grow", rule), control);
  }

  function show(rules) {
    view.hidden = !rules;
    fill(list, rules?.map(row));
  }

  return { view, show };
}
