// The box of a snapshot's ignore rules, which is saved when it loses the focus.

import { element } from "../dom.js";

/** `show(rules)` sets the saved rules; with none given, it hides the box. */
export function rulesBox(save) {
  let saved = "";
  const field = element("textarea", {
    "aria-label": "Ignore rules",
    placeholder: "/meta/timestamp\n/items/*/id\n//requestId",
    spellcheck: "false",
    onblur: () => field.value !== saved && save(field.value.split("\n")),
  });
  const help = element("small", "One path a line, saved when you leave the box.");
  const view = element("label.rules", element("b", "Ignore rules"), field, help);

  function show(rules) {
    const typing = document.activeElement === field && field.value !== saved;
    view.hidden = !rules;
    saved = rules?.join("\n") ?? "";
    if (!typing) field.value = saved;
  }

  return { view, show };
}
