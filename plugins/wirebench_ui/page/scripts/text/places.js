// Follows the formatted lines of a body, to name the value that each one holds.

const JSON_LINE = /^(?:("(?:[^"\\]|\\.)*"): )?(.*?),?$/s;
const XML_LINE = /^<(\/?)(?:[^\s<>/:]+:)?([^\s<>/!?]+)(?=[\s/>])/;
const XML_VALUE = />([^<>]*)<\/[^<>]*>$/;
const ENTITIES = { lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" };
const LONGEST = 2000;

/** A function that takes each line in turn. For a line with a value, it gives `() => assertion`. */
export function placesIn(format) {
  return { json: jsonPlaces, xml: xmlPlaces }[format]?.() ?? (() => null);
}

function jsonPlaces() {
  const open = [];
  return (line) => {
    const text = line.trim();
    if (text[0] === "}" || text[0] === "]") return void open.pop();
    const parent = open.at(-1);
    const index = parent && parent.count++;
    const pathOf = (key) => (parent ? parent.path + (key ? memberStep(key) : `[${index}]`) : "$");
    if (/[[{]$/.test(text)) return void open.push({ path: pathOf(JSON_LINE.exec(text)[1]), count: 0 });
    if (text.length > LONGEST || /(null|[\]}]),?$|<redacted>/.test(text)) return null;
    return () => {
      const [, key, value] = JSON_LINE.exec(text);
      const parsed = JSON.parse(value);
      // A JavaScript number would round a long one.
      const equals = typeof parsed === "number" ? (JSON.rawJSON?.(value) ?? value) : parsed;
      return match(pathOf(key), equals);
    };
  };
}

function memberStep(quoted) {
  return /^"[A-Za-z_]\w*"$/.test(quoted) ? `.${quoted.slice(1, -1)}` : `[${quoted}]`;
}

function xmlPlaces() {
  const open = [{ path: "", counts: new Map() }];
  return (line) => {
    const text = line.trim();
    const [, closes, name] = XML_LINE.exec(text) ?? [];
    if (closes && open.length > 1) open.pop();
    if (!name || closes) return null;
    const { path: above, counts } = open.at(-1);
    const position = counts.set(name, (counts.get(name) ?? 0) + 1).get(name);
    const path = `${above}/*:${name}[${position}]`;
    const [, value] = XML_VALUE.exec(text) ?? [];
    if (value === undefined && !text.endsWith("/>")) open.push({ path, counts: new Map() });
    if (!value || value.length > LONGEST || value.includes("&lt;redacted")) return null;
    return () => match(path, value.replace(/&(#?)(\w+);/g, characterOf));
  };
}

function characterOf(whole, isCode, name) {
  return isCode ? String.fromCodePoint(Number(`0${name}`)) : (ENTITIES[name] ?? whole);
}

function match(expression, value) {
  // A response's text must not become a placeholder.
  const literal = (it) => (typeof it === "string" ? it.replaceAll("${", () => "$${") : it);
  return { type: "match", expression: literal(expression), equals: literal(value) };
}
