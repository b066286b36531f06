// The chain that `expect` starts. The other files of this folder add its words.
const { inspect } = require("core/inspect");

class AssertionError extends Error {
  name = "AssertionError";
}

class Assertion {
  constructor(subject, message) {
    this.flags = { subject, message };
  }

  /** `claim` completes "expected X to". It is a function, as most are never needed. */
  assert(holds, claim) {
    if (Boolean(holds) === Boolean(this.flags.not)) {
      this.reject(`expected ${shown(this.flags.subject)} to ${this.flags.not ? "not " : ""}${claim()}`);
    }
  }

  /** Fail, with or without `not`. */
  reject(text) {
    throw new AssertionError(this.flags.message ? `${this.flags.message}: ${text}` : text);
  }
}

const LABEL = Symbol("What a message calls this object");
const shown = (value) => value?.[LABEL] ?? inspect(value);

// A misspelt word would otherwise be `undefined`, and pass.
const PROBED = new Set(["then", "catch", "inspect", "toJSON"]);
const unknownWords = new Proxy({}, {
  get(target, word) {
    if (word in target || typeof word === "symbol" || PROBED.has(word)) return target[word];
    throw new Error(`Invalid Chai property: ${word}`);
  },
});
Object.setPrototypeOf(Assertion.prototype, unknownWords);

function define(names, property) {
  for (const name of names.split(" ")) {
    Object.defineProperty(Assertion.prototype, name, { ...property, configurable: true });
  }
}

/** A word that acts when it is read. `act` gets the subject. */
function word(names, act) {
  define(names, {
    get() {
      act.call(this, this.flags.subject);
      return this;
    },
  });
}

/** A word that is called with `count` arguments, and then perhaps a message. */
function callable(count, act) {
  return function (...values) {
    if (values[count]) this.flags.message = values[count];
    act.call(this, this.flags.subject, ...values);
    return this;
  };
}

const method = (names, count, act) => define(names, { value: callable(count, act), writable: true });

/** A word that is called, or else sets a flag for the next: `include(1)` and `include.keys`. */
function chainable(names, flag, act) {
  const call = callable(1, act);
  define(names, {
    get() {
      this.flags[flag] = true;
      const both = (...values) => call.apply(this, values);
      delete both.length;
      return Object.setPrototypeOf(both, this);
    },
  });
}

word("to be been is and has have with that which at of same but does still also", () => {});
for (const flag of ["not", "deep", "nested", "own", "ordered", "any", "itself"]) {
  word(flag, function () {
    this.flags[flag] = true;
  });
}
word("all", function () {
  this.flags.any = false;
});

module.exports = { Assertion, AssertionError, LABEL, chainable, method, shown, word };
