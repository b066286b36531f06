// Lays a body out as lines, on demand. Only blanks between tokens change, so `19.90` stays
// `19.90`, a 20-digit number keeps every digit, and keys keep their order and their repeats.

const DEEPEST_INDENT = 40;
const INDENTS = Array.from({ length: DEEPEST_INDENT + 1 }, (_, depth) => "  ".repeat(depth));
const XML_OPAQUE = /<!--.*?(?:-->|$)|<!\[CDATA\[.*?(?:\]\]>|$)/.source;
const XML_TAG = /<[^<>"']*(?:(?:"[^"<]*"|'[^'<]*')[^<>"']*)*>/.source;
const XML_LEAF = /(?<=[^/]>)[^<]*<\/[^<>]*>/y;

/** "json", "xml" or "text". */
export function formatOf(text, contentType = "") {
  if (/^\s*</.test(text)) return contentType.includes("text/html") ? "text" : "xml";
  try {
    JSON.parse(text);
    return "json";
  } catch {
    return "text";
  }
}

export function linesOf(text, format) {
  return { json: jsonLines, xml: xmlLines, text: textLines }[format](text);
}

function* textLines(text) {
  for (const [, line] of text.matchAll(/(?!$)([^\r\n]*)(?:\r\n?|\n|$)/g)) yield line;
}

/** The text is known to be JSON. A scan by character is several times as fast as a pattern. */
function* jsonLines(text) {
  let depth = 0;
  let line = "";
  let justOpened = false;
  for (let at = 0; at < text.length; at += 1) {
    const character = text[at];
    if (character <= " ") continue;
    const closes = character === "}" || character === "]";
    if (closes) depth -= 1;
    // A line ends after an opening bracket and before a closing one, but `{}` stays whole.
    if (justOpened !== closes) {
      yield line;
      line = indent(depth);
    }
    justOpened = character === "{" || character === "[";
    if (justOpened) depth += 1;
    if (character === '"') {
      const start = at;
      at = closingQuote(text, at);
      line += text.slice(start, at + 1);
    } else if (character === ",") {
      yield `${line},`;
      line = indent(depth);
    } else {
      line += character === ":" ? ": " : character;
    }
  }
  yield line;
}

function closingQuote(text, opening) {
  let at = opening + 1;
  while (text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
  return at;
}

function* xmlLines(text) {
  const tokens = new RegExp(`${XML_OPAQUE}|${XML_TAG}|<?[^<]+|<`, "gs");
  let depth = 0;
  for (let found = tokens.exec(text); found; found = tokens.exec(text)) {
    let token = found[0].trim();
    let opens = /^<[^/!?]/.test(token) && !token.endsWith("/>");
    if (token.startsWith("</")) depth = Math.max(depth - 1, 0);
    XML_LEAF.lastIndex = tokens.lastIndex;
    const leaf = opens && XML_LEAF.exec(text);
    if (leaf) {
      // An element that holds only text stays on one line, with every blank of that text.
      token += leaf[0];
      tokens.lastIndex += leaf[0].length;
      opens = false;
    }
    if (token) yield* textLines(indent(depth) + token);
    if (opens) depth += 1;
  }
}

function indent(depth) {
  return INDENTS[Math.min(depth, DEEPEST_INDENT)];
}
