// The lists of Postman's SDK: headers, query parameters, form fields, cookies and variables.

class List {
  constructor(rows = []) {
    this.members = [];
    this.populate(rows);
  }

  fold(key) {
    return key;
  }

  parse(text) {
    const [, key, value] = /^([^=]*)(?:=([^]*))?$/.exec(text);
    return { key, value: value ?? null };
  }

  row(given) {
    if (typeof given === "string") return this.parse(given);
    const { name, ...row } = given;
    return { key: name, ...row };
  }

  matcher(wanted) {
    if (typeof wanted === "function") return wanted;
    if (wanted && typeof wanted === "object") return (row) => row === wanted;
    return (row) => this.fold(row.key) === this.fold(wanted);
  }

  populate(rows) {
    if (rows instanceof List) rows = rows.members;
    if (typeof rows === "string") rows = rows.split(this.separator).filter((line) => line.trim());
    if (!Array.isArray(rows)) rows = Object.entries(rows ?? {}).map(([key, value]) => ({ key, value }));
    rows.forEach((row) => this.add(row));
  }

  add(row) {
    if (row) this.members.push(this.row(row));
  }

  upsert(given) {
    const row = this.row(given);
    const existing = this.one(row.key);
    if (existing) Object.assign(existing, row);
    else this.members.push(row);
    return !existing;
  }

  remove(wanted) {
    const matches = this.matcher(wanted);
    this.members = this.members.filter((row) => !matches(row));
  }

  has(key, ...value) {
    const matches = this.matcher(key);
    return this.members.some((row) => matches(row) && (!value.length || row.value === value[0]));
  }

  toObject(withoutDisabled, keepsCase) {
    const all = {};
    for (const { key, value } of withoutDisabled ? this.enabled() : this.members) {
      const name = keepsCase ? key : this.fold(key);
      all[name] = Object.hasOwn(all, name) ? [all[name], value].flat() : value;
    }
    return all;
  }

  get separator() { return "&"; }
  append(row) { this.add(row); }
  prepend(row) { this.members.unshift(this.row(row)); }
  clear() { this.members = []; }
  repopulate(rows) { this.clear(); this.populate(rows); }
  one(key) { return this.members.findLast(this.matcher(key)); }
  get(key) { return this.one(key)?.value; }
  idx(index) { return this.members[index]; }
  indexOf(wanted) { return this.members.findIndex(this.matcher(wanted)); }
  all() { return [...this.members]; }
  enabled() { return this.members.filter((row) => !row.disabled); }
  count() { return this.members.length; }
  each(visit) { this.all().every((row, index) => visit(row, index) !== false); }
  map(change) { return this.members.map(change); }
  filter(keeps) { return this.members.filter(keeps); }
  find(fits) { return this.members.find(fits); }
  reduce(join, start) { return this.members.reduce(join, start); }
  toJSON() { return this.members.map((row) => ({ ...row })); }

  /** As a query. What would end a key or a value is escaped, unless it is in a `{{name}}`. */
  toString() {
    const escaped = (text, ends) =>
      String(text ?? "").replace(ends, (found) => (found[1] ? found : encodeURIComponent(found)));
    const field = ({ key, value }) =>
      escaped(key, /\{\{[^{}]*\}\}|[&#=]/g) +
      (value === null || value === undefined ? "" : `=${escaped(value, /\{\{[^{}]*\}\}|[&#]/g)}`);
    return this.enabled().map(field).join("&");
  }
}

class HeaderList extends List {
  get separator() { return "\n"; }
  fold(key) { return String(key).toLowerCase(); }
  toString() { return this.enabled().map(({ key, value }) => `${key}: ${value}\n`).join(""); }

  parse(text) {
    const [key, ...rest] = text.split(":");
    return { key: key.trim(), value: rest.join(":").trim() };
  }
}

module.exports = { HeaderList, List };
