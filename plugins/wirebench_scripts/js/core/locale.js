// QuickJS has no Intl, and would pass over a locale. These give Node's text for en-US, or an error.
const run = require("core/run");

function replace(type, name, count, make) {
  function value(...given) {
    const [locale, options] = given.slice(count);
    if (options || (locale && !/^en(-US)?$/.test(locale))) run.unsupported(`${name} with a locale or options`);
    return make(this, ...given);
  }
  Object.defineProperty(type.prototype, name, { value, writable: true, configurable: true });
}

const two = (number) => String(number).padStart(2, "0");
const day = (date) => `${date.getMonth() + 1}/${date.getDate()}/${date.getFullYear()}`;
const time = (date) =>
  `${date.getHours() % 12 || 12}:${two(date.getMinutes())}:${two(date.getSeconds())} ${date.getHours() < 12 ? "AM" : "PM"}`;
const order = (a, b) => (a > b) - (a < b);
const bare = (text) => text.normalize("NFD").replace(/[\u0300-\u036f]/g, "").toLowerCase();

replace(Date, "toLocaleDateString", 0, day);
replace(Date, "toLocaleTimeString", 0, time);
replace(Date, "toLocaleString", 0, (date) => `${day(date)}, ${time(date)}`);
replace(Number, "toLocaleString", 0, (number) => String(+number.toFixed(3)).replace(/\B(?<!\.\d*)(?=(\d{3})+\b)/g, ","));
// By letter, then by accent, and then lower case first.
replace(String, "localeCompare", 1, (one, other) => {
  const [a, b] = [String(one), String(other)];
  return order(bare(a), bare(b)) || order(a.toLowerCase(), b.toLowerCase()) || order(b, a);
});
