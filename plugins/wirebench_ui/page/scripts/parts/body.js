// A message's body: formatted or raw, with numbered lines, a filter, and a way to copy it.

import { button, element, fill } from "../dom.js";
import { coloured } from "../text/colouring.js";
import { formatOf, linesOf } from "../text/layout.js";
import { size } from "../text/wording.js";
import { growing } from "./growing.js";
import { empty, toast } from "./notices.js";

// A browser lays out one very long line slowly, so such a line is shown in pieces.
const PIECE = /.{1,2000}|^$/gsu;

export function bodyView({ body, headers, binaryBytes }) {
  if (binaryBytes) return empty("This body is not text", element("p", size(binaryBytes)));
  if (!body) return empty("No text body");
  const format = formatOf(body, headers["content-type"]);
  const lines = element("div.scroller", { tabindex: 0, role: "group", "aria-label": "Lines" });
  const raw = element("input", { type: "checkbox", onchange: draw });
  const filter = element("input", {
    type: "search",
    placeholder: "Filter lines",
    "aria-label": "Filter lines",
    oninput: draw,
  });

  function draw() {
    const rows = rowsOf(body, raw.checked ? "text" : format, filter.value.toLowerCase());
    const code = growing(element("div.code"), rows);
    fill(lines, code.firstChild ? code : empty("No line holds that text"));
  }

  async function copy() {
    await navigator.clipboard.writeText(body);
    toast("Copied the whole body.");
  }

  draw();
  const tools = element(
    "div.toolbar",
    filter,
    element("span.muted.grow", `${format.toUpperCase()} · ${size(new Blob([body]).size)}`),
    format !== "text" && element("label.muted", raw, "Raw"),
    button("Copy", copy, { class: "quiet" }),
  );
  return element("div.stack", tools, lines);
}

function* rowsOf(body, format, wanted) {
  let number = 0;
  for (const line of linesOf(body, format)) {
    number += 1;
    if (wanted && !line.toLowerCase().includes(wanted)) continue;
    for (const piece of line.matchAll(PIECE)) {
      const content = piece[0] === line ? coloured(line, format) : piece[0];
      yield codeLine(piece.index ? "" : number, content);
    }
  }
}

export function codeLine(number, content) {
  return element("div.line", { "data-number": number }, element("span", content));
}
