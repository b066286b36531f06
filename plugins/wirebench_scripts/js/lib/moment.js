// The parts of moment that scripts use: parsing, arithmetic, comparing and formatting.
const run = require("core/run");
const formats = require("lib/date-formats");

const MINUTE = 60000;
const MILLISECONDS = { week: 6048e5, day: 864e5, hour: 36e5, minute: MINUTE, second: 1000, millisecond: 1 };
const MONTHS = { year: 12, quarter: 3, month: 1 };
const SHORT = { y: "year", Q: "quarter", M: "month", w: "week", d: "day", D: "date", h: "hour", m: "minute", s: "second", ms: "millisecond" };
const FIELDS = { year: "FullYear", month: "Month", date: "Date", hour: "Hours", minute: "Minutes", second: "Seconds", millisecond: "Milliseconds" };
const ISO_8601 = Symbol("ISO 8601");

const unitOf = (name = "ms") => SHORT[name] ?? name.toLowerCase().replace(/s$/, "");
const daysIn = (year, month) => new Date(Date.UTC(year, month + 1, 0)).getUTCDate();
const fromLocal = (wall) => (isNaN(wall) ? NaN : Date.parse(new Date(wall).toISOString().slice(0, -1)));

class Moment {
  /** Without an offset in minutes, it is in local time. */
  constructor(time, offset) {
    Object.assign(this, { time, offset });
  }

  wall() { return new Date(this.time + this.utcOffset() * MINUTE); }
  clone() { return new Moment(this.time, this.offset); }
  isValid() { return !Number.isNaN(this.time); }
  valueOf() { return this.time; }
  unix() { return Math.floor(this.time / 1000); }
  toDate() { return new Date(this.time); }
  toJSON() { return this.toDate().toJSON(); }
  toISOString(keepsOffset) { return keepsOffset ? this.format("YYYY-MM-DDTHH:mm:ss.SSSZ") : this.toJSON(); }
  toString() { return this.format("ddd MMM DD YYYY HH:mm:ss [GMT]ZZ"); }
  utc() { return this.utcOffset(0); }
  local() { return Object.assign(this, { offset: undefined }); }
  daysInMonth() { return daysIn(this.year(), this.month()); }
  get(unit) { return this[unitOf(unit)](); }
  subtract(amount, unit) { return this.add(amount, unit, -1); }
  day(day) { return day === undefined ? this.wall().getUTCDay() : this.add(day - this.day(), "d"); }
  weekday(day) { return this.day(day); }
  isoWeekday(day) { return day === undefined ? this.day() || 7 : this.add(day - this.isoWeekday(), "d"); }
  isBefore(other, unit) { return this.compared(other, unit) < 0; }
  isAfter(other, unit) { return this.compared(other, unit) > 0; }
  isSame(other, unit) { return this.compared(other, unit) === 0; }
  isSameOrBefore(other, unit) { return this.compared(other, unit) <= 0; }
  isSameOrAfter(other, unit) { return this.compared(other, unit) >= 0; }
  compared(other, unit) { return this.clone().startOf(unit) - new Moment(+moment(other), this.offset).startOf(unit); }
  endOf(unit) { return this.startOf(unit).add(1, unitOf(unit).replace("isoweek", "week").replace("date", "day")).add(-1); }

  isBetween(from, to, unit, ends = "()") {
    return this[ends[0] === "(" ? "isAfter" : "isSameOrAfter"](from, unit ?? undefined) &&
      this[ends[1] === ")" ? "isBefore" : "isSameOrBefore"](to, unit ?? undefined);
  }

  utcOffset(offset) {
    if (offset === undefined) return this.offset ?? -this.toDate().getTimezoneOffset();
    this.offset = typeof offset === "string" ? formats.offsetOf(offset) : Math.abs(offset) < 16 ? offset * 60 : offset;
    return this;
  }

  setWall(wall) {
    this.time = this.offset === undefined ? fromLocal(wall) : wall - this.offset * MINUTE;
    return this;
  }

  set(unit, value) {
    if (typeof unit !== "object") return this[unitOf(unit)](value);
    return Object.entries(unit).reduce((self, pair) => self.set(...pair), this);
  }

  add(amount, name, sign = 1) {
    if (amount && typeof amount === "object") return Object.entries(amount).reduce((self, [key, value]) => self.add(value, key, sign), this);
    if (name !== undefined && !isNaN(name)) [amount, name] = [name, amount];
    const unit = unitOf(name);
    const count = (Number(amount) || 0) * sign;
    if (unit in MONTHS) return this.month(this.month() + Math.round(count * MONTHS[unit]));
    if (unit === "day" || unit === "week") return this.date(this.date() + Math.round(count * (unit === "week" ? 7 : 1)));
    this.time += count * (MILLISECONDS[unit] ?? 0);
    return this;
  }

  startOf(name) {
    const unit = unitOf(name);
    if (unit === "week") return this.day(0).startOf("day");
    if (unit === "isoweek") return this.isoWeekday(1).startOf("day");
    if (unit === "quarter") return this.month(this.month() - (this.month() % 3)).startOf("month");
    const names = Object.keys(FIELDS);
    const position = names.indexOf(unit === "day" ? "date" : unit);
    for (const field of position < 0 ? [] : names.slice(position + 1)) this[field](field === "date" ? 1 : 0);
    return this;
  }

  diff(given, name, isExact) {
    const other = new Moment(+moment(given), this.offset);
    const unit = unitOf(name);
    const isByClock = unit === "day" || unit === "week";
    let amount = (isByClock ? this.wall() - other.wall() : this - other) / (MILLISECONDS[unit] ?? 1);
    if (unit in MONTHS) {
      const whole = (this.year() - other.year()) * 12 + this.month() - other.month();
      const after = (months) => +other.clone().add(months, "M");
      const step = this < after(whole) ? -1 : 1;
      amount = (whole + (this - after(whole)) / Math.abs(after(whole + step) - after(whole))) / MONTHS[unit];
    }
    return isExact ? amount : Math.trunc(amount) + 0;
  }

  format(pattern) {
    if (!this.isValid()) return "Invalid date";
    return formats.format(pattern || `YYYY-MM-DDTHH:mm:ss${this.offset === 0 ? "[Z]" : "Z"}`, this.wall(), this.utcOffset());
  }
}

for (const [name, field] of Object.entries(FIELDS)) {
  Moment.prototype[name] = Moment.prototype[`${name}s`] = function (value) {
    const wall = this.wall();
    if (value === undefined) return wall[`getUTC${field}`]();
    const day = wall.getUTCDate();
    const keepsDay = name === "year" || name === "month";
    if (keepsDay) wall.setUTCDate(1);
    wall[`setUTC${field}`](value);
    if (keepsDay) wall.setUTCDate(Math.min(day, daysIn(wall.getUTCFullYear(), wall.getUTCMonth())));
    return this.setWall(+wall);
  };
}
Object.setPrototypeOf(Moment.prototype, run.partial("moment()", {}));

function make(offset, given, pattern, ...others) {
  if (given instanceof Moment) return new Moment(given.time, offset ?? given.offset);
  if (Array.isArray(given)) return new Moment(0, offset).setWall(Date.UTC(...given));
  if (Array.isArray(pattern)) {
    return pattern.map((each) => make(offset, given, each, ...others)).find((each) => each.isValid()) ?? new Moment(NaN);
  }
  if (given === undefined) return new Moment(typeof pattern === "string" ? NaN : Date.now(), offset);
  if (given === null || given instanceof Date || (typeof given === "number" && !pattern)) return new Moment(+(given ?? NaN), offset);
  if (typeof given === "object") run.unsupported("moment of an object");
  const read = typeof pattern === "string" ? formats.parse(String(given), pattern, others.includes(true)) : formats.parseIso(given);
  if (!read) return new Moment(pattern ? NaN : Date.parse(given), offset);
  return new Moment(new Moment(0, read.offset ?? offset).setWall(read.wall).time, offset);
}

const moment = (...given) => make(undefined, ...given);

module.exports = run.partial("moment", Object.assign(moment, {
  ISO_8601,
  now: Date.now,
  utc: (...given) => make(0, ...given),
  unix: (seconds) => moment(seconds * 1000),
  isMoment: (value) => value instanceof Moment,
}));
