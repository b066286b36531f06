// Bruno's `expect`, and the rows of its `assert` and `vars:post-response` blocks.
const { typeOf } = require("core/inspect");
const run = require("core/run");
const { isEqual, lookUp, stepsOf } = require("core/values");
const { Assertion, shown } = require("expect/assertion");
const { expect: plainExpect } = require("expect/index");
const variables = require("bruno/variables");

class BrunoAssertion extends Assertion {
  check(holds, claim) {
    this.assert(holds(this.flags.subject), () => claim);
    return this;
  }

  get json() {
    return this.check((subject) => ["object", "array"].includes(typeOf(subject)), "be JSON");
  }

  startWith(part) { return this.check((subject) => subject.startsWith(part), `start with ${shown(part)}`); }
  endWith(part) { return this.check((subject) => subject.endsWith(part), `end with ${shown(part)}`); }
  startsWith(part) { return this.startWith(part); }
  endsWith(part) { return this.endWith(part); }
  match(pattern) { return this.check((subject) => subject !== undefined && pattern.test(subject), `match ${pattern}`); }

  jsonBody(path, ...value) {
    if (path === undefined) return this.json;
    if (typeof path === "object") return this.check((subject) => isEqual(subject, path), `deeply equal ${shown(path)}`);
    const found = lookUp(this.flags.subject, stepsOf(path));
    const holds = found.exists && (!value.length || isEqual(found.value, value[0]));
    return this.check(() => holds, `have the property '${path}'${value.length ? ` of ${shown(value[0])}` : ""}`);
  }
}

const expect = Object.assign((subject, message) => new BrunoAssertion(subject, message), { fail: plainExpect.fail });

// An expression sees each variable by its name, unless a global such as `res` has that name.
const known = new Proxy({}, {
  has: (_, name) => !(name in globalThis) && name in variables.all(),
  get: (_, name) => variables.all()[name],
});
const evaluate = (expression) => new Function(`with (arguments[0]) return (${expression}\n);`)(known);

const WORDS = { true: true, false: false, null: null, undefined };

function operand(given) {
  const text = variables.fill(given).trim();
  if (Object.hasOwn(WORDS, text)) return WORDS[text];
  if (/^(["'])[^]*\1$/.test(text)) return text.slice(1, -1);
  if (text && !isNaN(text)) return Number(text) > Number.MAX_SAFE_INTEGER ? text : Number(text);
  return /\$\{|\\/.test(text) ? evaluate(`\`${text}\``) : text;
}

const operands = (text) => text.replace(/^\[([^]*)\]$/, "$1").split(",").map(operand);
const pattern = (text) => new RegExp(variables.fill(text.replace(/^\/([^]*)\/$/, "$1")));

const OPERATORS = {
  eq: (it, text) => it.equal(operand(text)),
  neq: (it, text) => it.not.equal(operand(text)),
  gt: (it, text) => it.above(operand(text)),
  gte: (it, text) => it.least(operand(text)),
  lt: (it, text) => it.below(operand(text)),
  lte: (it, text) => it.most(operand(text)),
  in: (it, text) => it.oneOf(operands(text)),
  notIn: (it, text) => it.not.oneOf(operands(text)),
  contains: (it, text) => it.include(operand(text)),
  notContains: (it, text) => it.not.include(operand(text)),
  length: (it, text) => it.lengthOf(operand(text)),
  matches: (it, text) => it.match(pattern(text)),
  notMatches: (it, text) => it.not.match(pattern(text)),
  startsWith: (it, text) => it.startWith(operand(text)),
  endsWith: (it, text) => it.endWith(operand(text)),
  between: (it, text) => it.within(...operands(text)),
  isEmpty: (it) => it.empty,
  isNotEmpty: (it) => it.not.empty,
  isNull: (it) => it.null,
  isUndefined: (it) => it.undefined,
  isDefined: (it) => it.not.undefined,
  isTruthy: (it) => it.true,
  isFalsy: (it) => it.false,
  isJson: (it) => it.json,
  isNumber: (it) => it.a("number"),
  isString: (it) => it.a("string"),
  isBoolean: (it) => it.a("boolean"),
  isArray: (it) => it.an("array"),
};

function check([expression, rule]) {
  const [, word, rest] = /^(\S*) ?([^]*)$/.exec(rule.trim());
  const [operator, text] = Object.hasOwn(OPERATORS, word) ? [word, rest] : ["eq", rule];
  run.test(`${expression}: ${rule}`.trim(), () => void OPERATORS[operator](expect(evaluate(expression)), text));
}

/** As in Bruno, one that cannot be worked out fails no test. */
function capture([name, expression]) {
  try {
    variables.api.setVar(name, evaluate(expression));
  } catch (error) {
    run.console.warn(`The variable ${name} was not set: ${error}`);
  }
}

module.exports = { capture, check, expect, operand };
