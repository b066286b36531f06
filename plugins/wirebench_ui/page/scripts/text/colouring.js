// Colours one line of JSON or XML. The name of a pattern's group is the class of its span.

import { element } from "../dom.js";

const STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/.source;
const PATTERNS = {
  json: new RegExp(
    `(?<name>${STRING}(?=:))|(?<string>${STRING})|(?<number>-?\\d[\\d.eE+-]*|true|false|null)`,
    "g",
  ),
  xml: /(?<remark><[!?][^<]*>)|(?<name><\/?[^\s<>/]+|\/?>)|(?<string>(?<==)"[^"]*")/g,
};

export function coloured(line, format) {
  const pieces = [];
  let end = 0;
  for (const found of format in PATTERNS ? line.matchAll(PATTERNS[format]) : []) {
    const kind = Object.keys(found.groups).find((name) => found.groups[name]);
    pieces.push(line.slice(end, found.index), element(`span.token-${kind}`, found[0]));
    end = found.index + found[0].length;
  }
  return [...pieces, line.slice(end)].filter(Boolean);
}
