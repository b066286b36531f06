// moment's format tokens, in English. `wall` is a Date whose UTC fields are the time on the clock.
const run = require("core/run");

const MONTHS = "January February March April May June July August September October November December".split(" ");
const DAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const LOCAL = { LTS: "h:mm:ss A", LT: "h:mm A", LLLL: "dddd, MMMM D, YYYY h:mm A", LLL: "MMMM D, YYYY h:mm A", LL: "MMMM D, YYYY", L: "MM/DD/YYYY", l: "M/D/YYYY" };
const TOKEN = /\[([^\]]*)\]|LTS?|L{1,4}|l{1,4}|YYYY|YY?|yyyy|M{1,4}|Do|D{1,4}|d{1,4}|HH?|hh?|kk?|mm?|ss?|S{1,9}|ZZ?|[wW]{1,2}|gg|GG|[AaXxQEe]|[^]/g;
const ISO = /^(\d{4})(?:-?(\d\d)(?:-?(\d\d)(?:[T ](\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)?\s*(Z|[+-]\d\d(?::?\d\d)?)?)?)?)?$/;

const pad = (number, width) => String(number).padStart(width, "0");
const ordinal = (day) => day + ((day % 100 < 11 || day % 100 > 13) && ["th", "st", "nd", "rd"][day % 10] || "th");
const zone = (offset, colon) => (offset < 0 ? "-" : "+") + pad(Math.trunc(Math.abs(offset) / 60), 2) + colon + pad(Math.abs(offset) % 60, 2);
const offsetOf = (text) => (text === "Z" ? 0 : Number(`${text[0]}1`) * (text.slice(1, 3) * 60 + Number(text.slice(3).replace(":", ""))));

function format(pattern, wall, offset) {
  const [year, month, hour, day] = [wall.getUTCFullYear(), wall.getUTCMonth(), wall.getUTCHours(), wall.getUTCDay()];
  const time = wall - offset * 60000;
  const numbers = { M: month + 1, D: wall.getUTCDate(), H: hour, h: hour % 12 || 12, k: hour || 24, m: wall.getUTCMinutes(), s: wall.getUTCSeconds() };
  const texts = {
    YYYY: pad(year, 4), yyyy: pad(year, 4), Y: year, YY: pad(year % 100, 2), Q: Math.floor(month / 3) + 1,
    MMMM: MONTHS[month], MMM: MONTHS[month].slice(0, 3), Do: ordinal(numbers.D),
    dddd: DAYS[day], ddd: DAYS[day].slice(0, 3), dd: DAYS[day].slice(0, 2), d: day, e: day, E: day || 7,
    A: hour < 12 ? "AM" : "PM", a: hour < 12 ? "am" : "pm", Z: zone(offset, ":"), ZZ: zone(offset, ""), X: Math.floor(time / 1000), x: time,
  };
  return pattern.replace(TOKEN, (token, literal) => {
    if (literal !== undefined) return literal;
    if (token in LOCAL) return format(LOCAL[token], wall, offset);
    if (token in texts) return texts[token];
    if (token[0] === "S") return pad(wall.getUTCMilliseconds(), 3).padEnd(9, "0").slice(0, token.length);
    if (token[0] in numbers && token.length < 3) return pad(numbers[token[0]], token.length);
    return /^([DlwW]|gg|GG)/.test(token) ? run.unsupported(`moment's token ${token}`) : token;
  });
}

/** The time on the clock, which is NaN if there is no such day, and the offset if one was given. */
function clock({ Y, M = 1, D = 1, H = 0, m = 0, s = 0, S = "0", Z }) {
  const wall = Date.UTC(Y, M - 1, D, H, m, s, `0.${S}` * 1000);
  const exists = new Date(Date.UTC(Y, M - 1, D)).getUTCMonth() === M - 1 && H <= 24 && m < 60 && s < 60;
  return { wall: exists ? wall : NaN, offset: Z && offsetOf(Z) };
}

function parseIso(text) {
  const [matched, Y, M, D, H, m, s, S, Z] = ISO.exec(text) ?? [];
  return matched && clock({ Y, M, D, H, m, s, S, Z });
}

function parse(text, pattern, isStrict) {
  if (pattern === "X" || pattern === "x") return { wall: text * (pattern === "X" ? 1000 : 1), offset: 0 };
  const fields = {};
  for (const [token, literal] of (LOCAL[pattern] ?? pattern).matchAll(TOKEN)) {
    const isNumber = /^(Y+|MM?|DD?|[Hhms]+|S+)$/.test(token);
    const most = token[0] === "S" ? 9 : Math.max(2, token.length);
    const source = isNumber ? `\\d{${isStrict ? token.length : 1},${most}}`
      : token === "Do" ? "\\d+[a-z]{2}" : token[0] === "Z" ? "Z|[+-]\\d\\d:?\\d\\d" : /^(MMM|ddd|a$)/i.test(token) ? "[A-Za-z]+"
      : (literal ?? token).replace(/\W/g, "\\$&");
    const found = new RegExp(source).exec(text);
    if (isStrict && found?.index !== 0) return { wall: NaN };
    if (!found) continue;
    text = text.slice(found.index + found[0].length);
    if (token.startsWith("MMM")) fields.M = MONTHS.findIndex((name) => name.toLowerCase().startsWith(found[0].toLowerCase())) + 1;
    else if (token === "YY") fields.Y = Number(found[0]) + (found[0] > 68 ? 1900 : 2000);
    else if (/^[YMDHhmsSZAa]/.test(token)) fields[{ h: "H", a: "A" }[token[0]] ?? token[0]] = token === "Do" ? parseInt(found[0]) : found[0];
  }
  if ((isStrict && text) || !Object.keys(fields).length) return { wall: NaN };
  if (fields.A) fields.H = (fields.H % 12) + (/p/i.test(fields.A) ? 12 : 0);
  const now = new Date();
  const today = fields.Y || fields.M ? {} : { M: now.getMonth() + 1, D: now.getDate() };
  return clock({ Y: now.getFullYear(), ...today, ...fields });
}

module.exports = { format, offsetOf, parse, parseIso };
