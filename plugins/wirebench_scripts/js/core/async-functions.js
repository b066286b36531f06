// Rewrites a source so that each promise of an async function passes through a global function.
//
// The engine makes those promises where no script can see them. Each async function becomes a plain
// one that calls an async arrow, which shares its `this`, `arguments` and `super`. No line moves.
const { tokens } = require("core/tokens");

const BEGINS_STATEMENT = /^(?!in$|instanceof$)(?:[#\w$\\\u0080-\uffff"'{~]|!$|\+\+|--)/;

/** The index after a token, and after all that it encloses. */
function after(list, index) {
  while (list[index].closer) index = list[index].closer;
  return index + 1;
}

/** Stand-ins for the parameters that count in `length`, by which a test asks for a callback. */
function parameters(list, open) {
  let count = 0;
  let isBegun = false;
  for (let at = open + 1; at < list[open].closer; at = after(list, at)) {
    const { text } = list[at];
    isBegun = text !== "," && text !== "=" && text !== "...";
    if (text === ",") count += 1;
    else if (!isBegun) break;
  }
  return Array.from({ length: count + isBegun }, (_, index) => `$$${index}`);
}

/** The last token of an arrow function whose body begins at `first`. */
function arrowEnd(list, first) {
  if (list[first].text === "{") return list[list[first].closer];
  let conditions = 0;
  let at = first;
  for (; at < list.length; at = after(list, at)) {
    const { text, closes, isAfterBreak } = list[at];
    conditions += (text === "?") - (text === ":");
    if (closes || text === "," || text === ";" || conditions < 0) break;
    if (isAfterBreak && list[at - 1].endsValue && BEGINS_STATEMENT.test(text)) break;
  }
  return list[at - 1];
}

/** Each is `[start, end, text]`. A generator has none: its promises belong to its loop. */
function editsOfAsync(list, index, watch) {
  const [word, next] = [list[index], list[index + 1]];
  if (next.isAfterBreak || next.closes) return [];
  let at = after(list, index + 1);
  if (list[at]?.text === "=>") {
    const given = [...(next.text === "(" ? parameters(list, index + 1) : ["$$0"]), "...$$more"];
    const { end } = arrowEnd(list, at + 1);
    return [[word.start, word.start, `(${given}) => { return ${watch}((`], [end, end, `)(${given})); }`]];
  }
  if (next.text === "function" && list[at].isWord) at += 1;
  const isNamed = next.isWord || /^["'[]/.test(next.text);
  const body = isNamed && list[at]?.text === "(" && list[after(list, at)];
  if (body?.text !== "{") return [];
  const [open, close, { end }] = [list[at], list[list[at].closer], list[body.closer]];
  return [
    [word.start, word.end, ""],
    [open.start, open.start, `(${parameters(list, at)}) { return ${watch}((async `],
    [close.end, close.end, " =>"],
    [end, end, ")(...arguments)); }"],
  ];
}

/** The text that `eval` gets is rewritten when it is known. */
function editsOfEval(list, index, watch) {
  const open = list[index + 1];
  if (open.text !== "(") return [];
  const { start } = list[open.closer];
  return [[open.end, open.end, `${watch}.source(`], [start, start, ")"]];
}

exports.rewritten = (source, watch) => {
  const list = tokens(source);
  const edits = [];
  // From the last, so that of two functions that end in one place the inner is closed first.
  for (let index = list.length - 2; index >= 0; index -= 1) {
    const { text, isMember } = list[index];
    if (text === "async" && !isMember) edits.push(...editsOfAsync(list, index, watch));
    if (text === "eval" && !isMember) edits.push(...editsOfEval(list, index, watch));
  }
  let at = 0;
  const parts = edits
    .sort(([one], [other]) => one - other)
    .map(([start, end, text]) => {
      const kept = source.slice(at, start);
      at = Math.max(at, end);
      return kept + text;
    });
  return parts.join("") + source.slice(at);
};
