// Loads our modules, each named by its path under js/, and returns the one function Python calls.
(function boot(text) {
  const { parse, stringify } = JSON;
  const sources = parse(text);
  const loaded = new Map();

  function require(name) {
    if (!loaded.has(name)) {
      const module = { exports: {} };
      loaded.set(name, module);
      new Function("require", "module", "exports", sources[name])(require, module, module.exports);
    }
    return loaded.get(name).exports;
  }

  const host = require("core/host");
  return (action, given) => stringify(host[action](...parse(given)) ?? null);
});
