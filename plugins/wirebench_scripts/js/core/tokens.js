// Splits a source that is known to compile into tokens, and pairs its brackets.
const SKIPPED = /(?:\s+|\/\/.*|\/\*[^]*?\*\/)*/y;
const WORD = /[#\w$\\\u0080-\uffff]+/y;
const STRING = /"(?:[^"\\]+|\\[^])*"|'(?:[^'\\]+|\\[^])*'/y;
const TEMPLATE = /[`}](?:[^`\\$]+|\\[^]|\$(?!\{))*(?:`|\$\{)/y;
const PATTERN = /\/(?:[^/\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*\])+\/\w*/y;
const SIGN = /=>|\+\+|--|\?\?|\?\.(?!\d)|!==?|\.\.\.|[^]/y;
const OPERATORS = /^(?:return|typeof|instanceof|in|of|new|delete|void|throw|case|do|else|yield|await)$/;
const STATEMENTS = /^(?:if|while|for|with)$/;

/** Each has its `text`, `start` and `end`, and `isAfterBreak` if it begins a line.
 *
 * One that `endsValue` can be the last of an expression. One that opens a bracket or a `${` has
 * the index of its `closer`.
 */
exports.tokens = (source) => {
  const found = [];
  const open = [];
  let at = 0;
  const take = (pattern) => {
    pattern.lastIndex = at;
    const text = pattern.exec(source)?.[0];
    at += text?.length ?? 0;
    return text;
  };
  for (;;) {
    const isAfterBreak = take(SKIPPED).includes("\n");
    if (at >= source.length) return found;
    const [start, first, last] = [at, source[at], found.at(-1)];
    const isMember = last?.text === "." || last?.text === "?.";
    const isTemplate = first === "`" || (first === "}" && found[open.at(-1)]?.text.endsWith("${"));
    const mayBePattern = first === "/" && (!last?.endsValue || last.text === "}");
    const word = take(WORD);
    const literal = word ? undefined : isTemplate ? take(TEMPLATE) : take(mayBePattern ? PATTERN : STRING);
    const text = word ?? literal ?? take(SIGN);
    const opens = isTemplate ? text.endsWith("${") : "([{".includes(text);
    const closes = ")]}".includes(first) && open.length > 0;
    let endsValue = word ? isMember || !OPERATORS.test(word) : !opens && (closes || Boolean(literal) || text === "++" || text === "--");
    if (closes) {
      const opener = open.pop();
      const before = found[opener - 1];
      found[opener].closer = found.length;
      if (first === ")" && before && !before.isMember && STATEMENTS.test(before.text)) endsValue = false;
    }
    if (opens) open.push(found.length);
    found.push({ text, start, end: at, isAfterBreak, isMember, isWord: Boolean(word), closes, endsValue });
  }
};
