// What Python asks of the sandbox.
//
// A layer is a module whose `begin(given)` returns:
//   globals        what the script sees, besides `console`, the timers and `Buffer`
//   isAsync        optional; the source is the body of an async function
//   afterSource()  optional; called when the source has run, before any timer or response
//   end()          optional; its result is the script's `output`
const { unhandled, watched } = require("core/rejections");
const run = require("core/run");
const timers = require("core/timers");
const variables = require("core/variables");

require("core/locale");

const AsyncFunction = (async () => {}).constructor;
let layer = {};
let given = [];

function compiled(source) {
  if (layer.isAsync) return new AsyncFunction(source);
  try {
    return new Function(source);
  } catch (error) {
    if (!/\bawait\b/.test(source)) throw error;
    return new AsyncFunction(source);
  }
}

// A global may be a getter, so that a library is compiled only for a script that uses it.
function install(globals) {
  for (const name of given) delete globalThis[name];
  const properties = Object.getOwnPropertyDescriptors(globals);
  given = Object.keys(properties);
  for (const name of given) {
    const property = properties[name];
    if (property.get) {
      property.set = (value) => Object.defineProperty(globalThis, name, { value, writable: true });
    }
    Object.defineProperty(globalThis, name, property);
  }
}

const shared = {
  console: run.console,
  ...timers.globals,
  get Buffer() {
    return require("lib/buffer").Buffer;
  },
  get Intl() {
    return run.unsupported("Intl");
  },
};

exports.call = (module, name, argument) => {
  run.begin("the request");
  let value;
  run.guarded(() => void (value = require(module)[name](argument)));
  return { value, error: run.end().error };
};

exports.start = (layerName, source, name, lines, input) => {
  run.begin(name, lines);
  timers.clear();
  layer = require(layerName).begin(input);
  install(Object.defineProperties(layer.globals, Object.getOwnPropertyDescriptors(shared)));
  run.guarded(() => run.awaited(compiled(watched(source)).call(globalThis)));
  layer.afterSource?.();
};

exports.fire = timers.fire;
exports.answer = run.answer;

exports.poll = () => {
  if (!run.isHalted()) {
    const milliseconds = timers.untilNext();
    const request = run.nextRequest();
    if (request && milliseconds !== 0) return { waits_for: "response", request };
    if (milliseconds !== undefined) return { waits_for: "timer", milliseconds };
  }
  for (const error of unhandled()) {
    run.guarded(() => {
      throw error;
    });
  }
  let output = {};
  run.guarded(() => void (output = layer.end?.() ?? {}));
  const changes = variables.commit();
  return { waits_for: "nothing", ran: { ...run.end(), changes, output } };
};
