// A text with numbered lines, and what is wrong with it.

import { element, fill } from "../dom.js";

export function textEditor(draft, part, label, placeholder = null) {
  const numbers = element("pre.gutter", { "aria-hidden": "true" });
  const found = element("ul.problems");
  const field = element("textarea.editor", {
    "aria-label": label,
    placeholder,
    spellcheck: "false",
    wrap: "off",
    onscroll: () => (numbers.scrollTop = field.scrollTop),
    oninput() {
      draft.set(part, field.value);
      number();
    },
  });
  let wrong = new Set();

  function number() {
    const pieces = [""];
    field.value.split("\n").forEach((_, at) => {
      if (wrong.has(at + 1)) pieces.push(element("mark", `${at + 1}\n`), "");
      else pieces[pieces.length - 1] += `${at + 1}\n`;
    });
    fill(numbers, pieces).scrollTop = field.scrollTop;
  }

  field.value = draft.get(part);
  field.setSelectionRange(0, 0);
  draft.watch(part, ({ [part]: problems = [] }) => {
    wrong = new Set(problems.map((each) => each.line));
    field.ariaInvalid = problems.length > 0;
    fill(found, problems.map(problemRow));
    number();
  });
  return element("div.stack", element("div.numbered", numbers, field), found);
}

function problemRow({ line, path, message }) {
  return element("li", [line && `Line ${line}`, path, message].filter(Boolean).join(": "));
}
