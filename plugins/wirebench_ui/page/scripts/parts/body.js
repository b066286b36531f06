// A message's body: formatted or raw, with numbered lines, a filter, and a way to copy it.

import { button, element, fill } from "../dom.js";
import { coloured } from "../text/colouring.js";
import { formatOf, linesOf } from "../text/layout.js";
import { placesIn } from "../text/places.js";
import { size } from "../text/wording.js";
import { bytesOf, download, picture } from "./files.js";
import { growing } from "./growing.js";
import { empty, failed, toast } from "./notices.js";

// A browser lays out one very long line slowly, so such a line is shown in pieces.
const PIECE = /.{1,2000}|^$/gsu;

/** `source` names the message in History. `onpick` gets an assertion for a chosen value. */
export function bodyView({ body, headers, binaryBytes }, source, onpick = null) {
  if (binaryBytes) return binaryView(binaryBytes, headers["content-type"], source);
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
    const rows = rowsOf(body, raw.checked ? "text" : format, filter.value.toLowerCase(), onpick);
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
    button("Download", () => download(`body.${format.replace("text", "txt")}`, body), {
      class: "quiet",
    }),
  );
  return element("div.stack", tools, lines);
}

function binaryView(length, type = "", source) {
  const name = `body.${/^\w+\/(\w{2,4})(;|$)/.exec(type)?.[1] ?? "bin"}`;
  const save = () => bytesOf(source).then((bytes) => download(name, bytes), failed);
  const view = empty("This body is not text", element("p", size(length)), button("Download", save));
  if (type.startsWith("image/")) {
    // One that the browser cannot draw can still be downloaded.
    bytesOf(source).then(picture).then((image) => view.firstChild.replaceWith(image), () => {});
  }
  return view;
}

function* rowsOf(body, format, wanted, onpick) {
  const placeOf = placesIn(onpick && format);
  let number = 0;
  for (const line of linesOf(body, format)) {
    number += 1;
    const assertion = placeOf(line);
    if (wanted && !line.toLowerCase().includes(wanted)) continue;
    for (const piece of line.matchAll(PIECE)) {
      const content = piece[0] === line ? coloured(line, format) : piece[0];
      const row = codeLine(piece.index ? "" : number, content);
      const pick = ({ detail }) => detail < 2 && onpick(assertion());
      const attributes = { class: "pick", "aria-label": `Assert line ${number}` };
      if (assertion && !piece.index) row.append(button(null, pick, attributes));
      yield row;
    }
  }
}

export function codeLine(number, content) {
  return element("div.line", { "data-number": number }, element("span", content));
}
