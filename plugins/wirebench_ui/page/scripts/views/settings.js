// What a request's file says, as tabs. It goes by the shape of a value, and knows no protocol.

import { element } from "../dom.js";
import { pill } from "../parts/badges.js";
import { pairsTable } from "../parts/tables.js";

/** Each list, such as `headers`, gets a tab. All other keys share the last one. */
export function settingsPages({ settings, method, files }) {
  const inHeading = ([key, value]) => key === "url" || (key === "method" && value === method);
  const keys = Object.entries(settings).filter((each) => !inHeading(each));
  const isAssertions = ([key]) => key === "assertions";
  const lists = keys
    .filter(([, value]) => isRows(value))
    .sort((one, other) => isAssertions(one) - isAssertions(other));
  const others = keys.filter(([, value]) => !isRows(value)).flatMap(flattened);
  const pages = lists.map(([key, rows]) => ({
    name: titled(key),
    badge: pill("plain", rows.length),
    build: () => pairsTable(rows.map(pairOf)),
  }));
  return [...tablePage("Files", Object.entries(files)), ...pages, ...tablePage("Settings", others)];
}

function tablePage(name, pairs) {
  return pairs.length ? [{ name, build: () => pairsTable(pairs) }] : [];
}

function isRows(value) {
  return Array.isArray(value) && value.length > 0 && value.every(isMapping);
}

function isMapping(value) {
  return value?.constructor === Object;
}

function pairOf({ id, enabled, description, ...row }) {
  const { [row.type && !row.source ? "type" : "name"]: name, ...rest } = row;
  const facts = Object.entries(rest).flatMap(flattened);
  const text = facts.map(([key, value]) => (key === "value" ? value : `${key}: ${value}`));
  const remarks = [enabled === "false" && "not sent", description].filter(Boolean);
  return [name, [text.join(", "), remarks.map((remark) => element("small", remark))]];
}

function flattened([key, value]) {
  if (typeof value === "string") return [[key, value]];
  if (Object.values(value).length === 0) return [[key, "(empty)"]];
  if (Array.isArray(value) && value.every((each) => typeof each === "string")) {
    return [[key, value.join(", ")]];
  }
  return Object.entries(value).flatMap(([inner, held]) => flattened([`${key}.${inner}`, held]));
}

function titled(key) {
  return key[0].toUpperCase() + key.slice(1).replace(/[A-Z]/g, (each) => ` ${each.toLowerCase()}`);
}
