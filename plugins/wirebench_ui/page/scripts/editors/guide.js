// What the contract says of an operation and of its fields.

import { element, fill } from "../dom.js";
import { pairsTable } from "../parts/tables.js";

export function factsOf({ type, required, allowed, bounds = [], description }) {
  const choice = allowed?.length && `one of ${allowed.join(", ")}`;
  return [type, required && "required", choice, ...bounds, description].filter(Boolean).join(" · ");
}

export function guideView(draft) {
  const view = element("div");
  let shown = null;
  draft.watch("guide", () => {
    if (draft.guide === shown) return;
    const { summary, description, fields } = (shown = draft.guide);
    const said = [...new Set([draft.saved.operation, summary, description])].filter(Boolean);
    const rows = fields.map((field) => [field.steps.join("."), factsOf(field)]);
    fill(view, element("p.prose", said.join("\n")), pairsTable(rows));
  });
  return view;
}
