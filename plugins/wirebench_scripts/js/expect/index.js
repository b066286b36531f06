// `expect`, with the words of Chai's BDD style.
const run = require("core/run");
const { Assertion, AssertionError } = require("expect/assertion");

require("expect/values");
require("expect/collections");
run.lacking("expect(...)", Assertion.prototype, [
  "change", "changes", "increase", "increases", "decrease", "decreases", "by",
  "ownPropertyDescriptor", "haveOwnPropertyDescriptor", "arguments", "Arguments",
]);

exports.expect = (subject, message) => new Assertion(subject, message);
exports.expect.fail = (...values) => {
  throw new AssertionError(values[values.length < 2 ? 0 : 2] || "expect.fail()");
};
