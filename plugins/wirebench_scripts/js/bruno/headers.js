// `req.headerList` and `res.headerList`: a list that is a view of an object.
const same = (a, b) => String(a).toLowerCase() === String(b).toLowerCase();

/** The ways to read a list of `{key, value}`. */
function readable(all, isSame = (a, b) => a === b) {
  const one = (key) => all().findLast((row) => isSame(row.key, key));
  const list = {
    all,
    one,
    get: (key) => one(key)?.value,
    count: () => all().length,
    has: (key, value) => all().some((row) => isSame(row.key, key?.key ?? key) && (value === undefined || row.value === value)),
    indexOf: (wanted) =>
      all().findIndex((row) => (typeof wanted === "string" ? isSame(row.key, wanted) : isSame(row.key, wanted?.key) && row.value === wanted.value)),
    each: (visit, context) => all().forEach(visit, context),
    reduce: (join, ...rest) => all().reduce(join.bind(rest[1]), ...rest.slice(0, 1)),
    toJSON: all,
    toObject(withoutDisabled, keepsCase) {
      const rows = all().filter((row) => !(withoutDisabled && row.disabled));
      return Object.fromEntries(rows.map(({ key, value }) => [keepsCase === false ? key.toLowerCase() : key, value]));
    },
  };
  for (const name of ["map", "filter", "find"]) list[name] = (...given) => all()[name](...given);
  return list;
}

function rowOf(given, value) {
  if (typeof given !== "string") return given;
  if (value !== undefined) return { key: given, value };
  const [key, ...rest] = given.split(":");
  return { key: key.trim(), value: rest.join(":").trim() };
}

/** `holder` has `headers`. A request also has `disabledHeaders`, and `omitted` for the usual ones. */
function headerList(holder) {
  const rows = (headers, more) => Object.entries(headers ?? {}).map(([key, value]) => ({ key, value, ...more }));
  const all = () => [...rows(holder.disabledHeaders, { disabled: true }), ...rows(holder.headers)];
  const list = readable(all, same);
  const changes = {
    upsert(...given) {
      const row = rowOf(...given);
      if (!row?.key) return null;
      const existing = Object.keys(holder.headers).find((key) => same(key, row.key));
      if (existing !== row.key) delete holder.headers[existing];
      holder.headers[row.key] = row.value;
      return existing === undefined;
    },
    remove(wanted, context) {
      const fits = typeof wanted === "function" ? wanted : (row) => same(row.key, wanted?.key ?? wanted);
      for (const { key, disabled } of all().filter(fits, context)) {
        delete holder[disabled ? "disabledHeaders" : "headers"][key];
        if (!disabled) holder.omitted.push(key);
      }
    },
    add: (...given) => void list.upsert(...given),
    clear: () => list.remove(() => true),
    populate(given) {
      const listed = typeof given === "string" ? given.split(/\r?\n/).filter((line) => line.trim()) : given;
      for (const row of listed.map((each) => rowOf(each))) if (!list.has(row.key)) list.add(row);
    },
    repopulate: (given) => (list.clear(), list.populate(given)),
    assimilate(source, prunes) {
      const listed = source.all?.() ?? source;
      listed.forEach((row) => list.add(row));
      if (prunes && listed.length) list.remove((row) => !listed.some((each) => same(each.key, row.key)));
    },
  };
  const refuse = () => {
    throw new Error("The headers of a response are read-only.");
  };
  for (const [name, change] of Object.entries(changes)) list[name] = holder.omitted ? change : refuse;
  list.toString = () => rows(holder.headers).map(({ key, value }) => `${key}: ${value}\n`).join("");
  return list;
}

const headerOf = (headers, name) => Object.entries(headers).findLast(([key]) => same(key, name))?.[1];

module.exports = { headerList, headerOf, readable };
