// The History panel: the newest sends of every process, and the two that are picked to compare.

import { newestCall } from "../api.js";
import { changes } from "../changes.js";
import { button, byId, element, fill } from "../dom.js";
import { arrowKeys, keepingFocus } from "../parts/arrows.js";
import { methodBadge, originBadge } from "../parts/badges.js";
import { empty, problem } from "../parts/notices.js";
import { go, linkTo, markCurrent } from "../routes.js";
import { duration, moment, number, shortMoment } from "../text/wording.js";

const LISTED = 100;

const listEntries = newestCall("history list");
const list = byId("entries");
const filter = byId("history-filter");
const failedOnly = byId("history-failed");
let offset = 0;
let isBehind = false;
let rows = new Map();
let picked = [];

export function startHistory() {
  arrowKeys(filter, list);
  filter.addEventListener("input", () => turnTo(0));
  failedOnly.addEventListener("change", () => turnTo(0));
  changes.addEventListener("history", follow);
  list.addEventListener("pointerleave", () => isBehind && load());
  addEventListener("hashchange", () => markCurrent(list));
  showPicked();
}

/** Rows do not move under a mouse, which is about to click one. */
function follow() {
  isBehind = rows.size > 0 && list.matches(":hover") && matchMedia("(hover)").matches;
  if (isBehind) byId("history-count").textContent = "paused under the pointer";
  else load();
}

async function turnTo(first) {
  offset = first;
  await load();
  list.scrollTop = 0;
}

async function load() {
  isBehind = false;
  try {
    const text = filter.value.trim();
    const wanted = { [/^\/|:\/\//.test(text) ? "url" : "item"]: text, failed: failedOnly.checked };
    const { entries, total } = await listEntries({ ...wanted, limit: LISTED, offset });
    if (offset && !entries.length) return turnTo(0);
    const end = offset + entries.length;
    const part = entries.length < total ? `${offset + 1}–${end} of ` : "";
    byId("history-count").textContent = part + number(total);
    rows = new Map(entries.map((entry) => [entry.id, rows.get(entry.id) ?? row(entry)]));
    const content = [
      offset > 0 && button("Newer", () => turnTo(offset - LISTED), { class: "fold" }),
      total ? element("ol", [...rows.values()]) : nothing(),
      end < total && button("Older", () => turnTo(end), { class: "fold" }),
    ];
    keepingFocus(list, () => fill(list, content));
    markCurrent(list);
  } catch (error) {
    fill(list, error.code === "project-not-found" ? nothing() : problem(error));
  }
}

function nothing() {
  if (filter.value.trim() || failedOnly.checked) return empty("No send matches");
  const advice = "Sends from this page, a terminal or an agent appear here as they happen.";
  return empty("Nothing sent yet", element("p", advice));
}

function row(entry) {
  const sent = moment(entry.at);
  const box = element("input", {
    type: "checkbox",
    value: entry.id,
    checked: picked.some((each) => each.id === entry.id),
    tabindex: -1,
    "aria-label": `Compare ${entry.item}, ${sent}`,
    onchange: () => pick(entry, box.checked),
  });
  function onkeydown(event) {
    if (event.key !== " ") return;
    event.preventDefault();
    box.click();
  }
  const link = element(
    "a",
    { href: linkTo({ entry: entry.id }), tabindex: -1, "data-row": entry.id, onkeydown },
    element("span.clipped.item", { title: entry.item }, element("bdi", entry.item)),
    element(
      "small",
      originBadge(entry),
      methodBadge(entry.method),
      element(entry.ok ? "span.good" : "span.bad", entry.error?.code ?? entry.status),
      element("span", duration(entry.durationMs)),
    ),
    element("time", { datetime: entry.at, title: sent }, shortMoment(entry.at)),
    element("span.clipped.item.url", { title: entry.url }, element("bdi", entry.url)),
  );
  return element("li.entry", box, link);
}

function pick(entry, wanted) {
  const others = picked.filter((each) => each.id !== entry.id);
  picked = wanted ? [...others.slice(-1), entry] : others;
  showPicked();
  if (picked.length === 2) {
    const [earlier, later] = picked.toSorted((one, other) => one.at.localeCompare(other.at));
    go({ from: earlier.id, to: later.id });
  }
}

function showPicked() {
  for (const box of list.querySelectorAll("input")) {
    box.checked = picked.some((each) => each.id === box.value);
  }
  function clear() {
    picked = [];
    showPicked();
  }
  const advice = ["Tick two entries to compare them", "Tick one more", "Two entries picked"];
  fill(
    byId("picked"),
    element("span.grow", advice[picked.length]),
    picked.length > 0 && button("Clear", clear, { class: "quiet" }),
  );
}
