// Tables: names with their values, and the differences that a comparison found.

import { element } from "../dom.js";
import { growing, mapped } from "./growing.js";

export function pairsTable(pairs) {
  const row = ([name, value]) =>
    element("tr", element("th", { scope: "row" }, name), element("td", value));
  return element("table.pairs", element("tbody", pairs.map(row)));
}

/** `sides` names the two value columns. `control` makes a button for a change's row. */
export function changesTable(changes, sides, control = null) {
  const headings = ["Kind", "Path", ...sides].map((name) => element("th", { scope: "col" }, name));
  const row = (change) =>
    element(
      "tr",
      element("td", element(`span.kind.${change.kind}`, change.kind)),
      element("td.path", change.path),
      valueCell(change.expected, "del"),
      valueCell(change.actual, "ins"),
      control && element("td", control(change)),
    );
  return element(
    "table.changes",
    element("thead", element("tr", headings, control && element("td"))),
    growing(element("tbody"), mapped(changes, row)),
  );
}

function valueCell(value, tag) {
  if (value) return element("td.value", element(tag, value));
  return element("td.muted", value === "" ? "(empty)" : "—");
}
