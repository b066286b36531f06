// What a Bruno script can `require`: libraries, and the modules that Python read before the run.
const { watched } = require("core/rejections");
const run = require("core/run");
const { scope } = require("core/variables");
const { load } = require("lib/index");

function joined(...parts) {
  const steps = [];
  for (const step of parts.join("/").split("/")) {
    if (step === ".." && steps.length && steps.at(-1) !== "..") steps.pop();
    else if (step && step !== ".") steps.push(step);
  }
  return steps.join("/");
}

function nanoid(size = 21) {
  const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";
  return Array.from({ length: size }, () => letters[Math.floor(Math.random() * letters.length)]).join("");
}

/** `own` are the libraries that belong to the running script. */
exports.loader = (own) => {
  const libraries = { nanoid: run.partial("nanoid", { nanoid }), "ajv-formats": (ajv) => ajv, ...own };
  const loaded = new Map();
  const from = (folder) => (name) => {
    if (!name.startsWith(".")) return Object.hasOwn(libraries, name) ? libraries[name] : load(name);
    const stem = joined(folder, name);
    const place = [stem, `${stem}.js`, `${stem}/index.js`].find((each) => scope("modules").has(each));
    if (!place) {
      run.refuse("script-unsupported", `Cannot find module ${name}. Name a .js file in the collection, by a fixed path.`);
    }
    if (!loaded.has(place)) {
      const module = { exports: {} };
      loaded.set(place, module);
      new Function("require", "module", "exports", watched(scope("modules").get(place)))(from(joined(place, "..")), module, module.exports);
    }
    return loaded.get(place).exports;
  };
  return from("");
};
