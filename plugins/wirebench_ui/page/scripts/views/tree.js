// The project's containers, folders and saved requests, with a search over them.

import { call, newestCall } from "../api.js";
import { changes } from "../changes.js";
import { byId, element, fill } from "../dom.js";
import { arrowKeys, keepingFocus } from "../parts/arrows.js";
import { methodBadge, pill } from "../parts/badges.js";
import { empty, problem } from "../parts/notices.js";
import { currentRoute, linkTo, markCurrent } from "../routes.js";
import { number } from "../text/wording.js";

// With more requests than this, folders start closed.
const MOST_UNFOLDED = 100;

const readTree = newestCall("tree");
const list = byId("tree");
const search = byId("request-search");
const toggled = new Map();
let tree = { containers: [], sequences: {} };
let described = null;
let operations = {};

export function currentTree() {
  return tree;
}

/** By container and key, what describes each operation. It is read when it is first needed. */
export function operationWords() {
  described ??= call("operation words").then(
    ({ containers }) => (operations = containers),
    () => ({}),
  );
  return described;
}

function find() {
  if (search.value && !described) operationWords().then(() => keepingFocus(list, draw));
  draw();
}

export function startTree() {
  arrowKeys(search, list);
  search.addEventListener("input", find);
  addEventListener("hashchange", () => markCurrent(list));
  changes.addEventListener("project", async () => {
    try {
      tree = await readTree();
      described = null;
      const name = tree.name ?? "New project";
      byId("project-name").textContent = name;
      document.title = `${name} · Wirebench`;
      for (const id of ["new", "run", "setup"]) byId(id).hidden = !tree.containers.length;
      keepingFocus(list, find);
      changes.dispatchEvent(new Event("tree"));
    } catch (error) {
      fill(list, problem(error));
    }
  });
}

function draw() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = (slug, { method, item, operation, words: own }) => {
    const text = `${method} ${item} ${own} ${operations[slug]?.[operation] ?? ""}`.toLowerCase();
    return words.every((word) => text.includes(word));
  };
  const shown = tree.containers
    .map((each) => ({ ...each, requests: each.requests.filter((it) => fits(each.slug, it)) }))
    .filter((each) => each.requests.length || !words.length);
  const count = shown.reduce((sum, each) => sum + each.requests.length, 0);
  const unfolded = count <= MOST_UNFOLDED;
  byId("request-count").textContent = number(count);
  fill(list, shown.length ? shown.map((each) => containerRows(each, unfolded)) : nothing(words));
  markCurrent(list);
}

function nothing(words) {
  if (words.length) return empty("No request matches", element("p", "Try fewer words."));
  const advice = "Choose Import, and give a contract, a collection or a curl command.";
  return empty("No requests yet", element("p", advice));
}

function containerRows({ name, kind, requests, problem: message }, unfolded) {
  const byFolder = Map.groupBy(requests, (each) => each.folders.join("/"));
  const rows = [...byFolder].map(([folder, held]) => {
    if (!folder) return held.map(requestRow);
    const open = unfolded || held.some((each) => each.item === currentRoute().request);
    const inside = () => held.map(requestRow);
    return branch(`${name}/${folder}`, folder, number(held.length), open, inside);
  });
  if (message) rows.push(problem({ message }));
  if (!rows.length) rows.push(element("p.hint", "No saved requests"));
  return branch(name, name, kind.toUpperCase(), true, () => rows);
}

/** `rows` is called when the branch is first open. */
function branch(path, name, remark, openByDefault, rows) {
  const searching = Boolean(search.value.trim());
  function turn(open) {
    details.open = open;
    if (!summary.nextSibling) markCurrent(fill(details, summary, rows()));
    summary.focus();
    if (!searching) toggled.set(path, open);
  }
  function onclick(event) {
    event.preventDefault();
    turn(!details.open);
  }
  function onkeydown({ key }) {
    if (key === "ArrowLeft" || key === "ArrowRight") turn(key === "ArrowRight");
  }
  const summary = element(
    "summary.row",
    { tabindex: -1, "data-row": `${path}/`, onclick, onkeydown },
    element("span.clipped.grow", name),
    element("small", remark),
  );
  const open = searching || (toggled.get(path) ?? openByDefault);
  const details = element("details", { open }, summary, open && rows());
  return details;
}

function requestRow({ item, name, method, problem: message }) {
  const href = linkTo({ request: item });
  const attributes = { href, title: message ?? item, tabindex: -1, "data-row": item };
  const badge = message ? pill("bad", "broken") : methodBadge(method);
  return element("a.row", attributes, badge, element("span.clipped", name));
}
