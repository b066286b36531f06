// Chai's `assert`, in the words of `expect`. Each takes a message as its last argument.
const run = require("core/run");
const { expect } = require("expect/index");

const assert = (value, message) => void expect(value, message).ok;
assert.fail = expect.fail;

/** `names` is the word and its opposite, if it has one. `count` arguments follow the subject. */
function define(names, count, check) {
  names.split(" ").forEach((name, isOpposite) => {
    assert[name] = (subject, ...values) => {
      const assertion = expect(subject, values[count]);
      check(isOpposite ? assertion.not : assertion, ...values.slice(0, count));
    };
  });
}

for (const [names, word] of Object.entries({
  "ok notOk": "ok", "isOk isNotOk": "ok", "isTrue isNotTrue": "true", "isFalse isNotFalse": "false",
  "isNull isNotNull": "null", "isUndefined isDefined": "undefined", "exists notExists": "exist",
  "isEmpty isNotEmpty": "empty", "isNaN isNotNaN": "NaN",
})) define(names, 0, (it) => it[word]);

for (const type of ["Array", "Object", "String", "Number", "Boolean", "Function"]) {
  define(`is${type} isNot${type}`, 0, (it) => it.a(type));
}

for (const [names, word] of Object.entries({
  "strictEqual notStrictEqual": "equal", "deepEqual notDeepEqual": "eql", deepStrictEqual: "eql",
  isAbove: "above", isAtLeast: "least", isBelow: "below", isAtMost: "most", "typeOf notTypeOf": "a",
  "instanceOf notInstanceOf": "instanceOf", "include notInclude": "include", "match notMatch": "match",
  "property notProperty": "property", lengthOf: "lengthOf", oneOf: "oneOf", sameMembers: "members",
  hasAllKeys: "keys", "throws doesNotThrow": "throw",
})) define(names, 1, (it, value) => it[word](value));

define("equal notEqual", 1, (it, value) => it.equal(it.flags.subject == value ? it.flags.subject : value));
define("propertyVal notPropertyVal", 2, (it, name, value) => it.property(name, value));
define("closeTo", 2, (it, value, delta) => it.closeTo(value, delta));

module.exports = run.partial("assert", assert);
