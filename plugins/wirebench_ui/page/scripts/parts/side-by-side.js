// Two bodies beside each other, formatted alike, with the lines that they share folded away.

import { button, element } from "../dom.js";
import { aligned } from "../text/alignment.js";
import { coloured } from "../text/colouring.js";
import { formatOf, linesOf } from "../text/layout.js";
import { counted, number } from "../text/wording.js";
import { codeLine } from "./body.js";
import { growing, mapped } from "./growing.js";

const CONTEXT = 4;
const LONGEST_LINE = 5000;

/** Each side is `{title, body}`. */
export function sideBySide(...sides) {
  const [left, right] = sides.map(({ body }) => {
    const format = formatOf(body);
    return { format, lines: [...linesOf(body, format)] };
  });
  const row = (pair) =>
    element(
      "div.halves",
      half(left, pair.left, pair.same ? null : "removed"),
      half(right, pair.right, pair.same ? null : "added"),
    );
  const titles = element("div.halves.titles", sides.map(({ title }) => element("h3", title)));
  const rows = growing(element("div.code"), folded(aligned(left.lines, right.lines), row));
  const attributes = { tabindex: 0, role: "group", "aria-label": "Both bodies" };
  return element("div.stack", titles, element("div.scroller", attributes, rows));
}

function half({ lines, format }, index, change) {
  if (index === null) return element("div.line.absent");
  const text = lines[index];
  const hidden = text.length - LONGEST_LINE;
  const content = [
    coloured(text.slice(0, LONGEST_LINE), format),
    hidden > 0 && element("span.muted", ` … ${number(hidden)} more characters`),
  ];
  const tag = { removed: "del", added: "ins" }[change];
  const line = codeLine(index + 1, tag ? element(tag, content) : content);
  if (change) line.classList.add(change);
  return line;
}

function* folded(pairs, row) {
  let shared = [];
  for (const pair of pairs) {
    if (pair.same) {
      shared.push(pair);
    } else {
      yield* fold(shared, row);
      shared = [];
      yield row(pair);
    }
  }
  yield* fold(shared, row);
}

function fold(shared, row) {
  if (shared.length <= 3 * CONTEXT) return shared.map(row);
  const hidden = shared.slice(CONTEXT, -CONTEXT);
  const unfold = () => control.replaceWith(growing(element("div"), mapped(hidden, row)));
  const control = button(`Show ${counted(hidden.length, "equal line")}`, unfold, { class: "fold" });
  return [...shared.slice(0, CONTEXT).map(row), control, ...shared.slice(-CONTEXT).map(row)];
}
