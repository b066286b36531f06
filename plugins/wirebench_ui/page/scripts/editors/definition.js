// All the editors of a request: its address, and a tab for each other part.

import { call } from "../api.js";
import { button, element, fill } from "../dom.js";
import { methodBadge, pill } from "../parts/badges.js";
import { empty, failed } from "../parts/notices.js";
import { tabs } from "../parts/tabs.js";
import { bodyEditor } from "./body.js";
import { guideView } from "./guide.js";
import { rowsEditor } from "./rows.js";
import { textEditor } from "./text.js";

const SETTINGS = "Other keys of the request's file, as YAML: description, tags, auth…";

/** `redraw` is called when the URL has changed the rows. */
export function addressFields(draft, redraw) {
  const { form, fields, method, operation } = draft.saved;
  const bound = (selector, key, label, ...children) => {
    const oninput = () => draft.set(`fields/${key}`, field.value);
    const field = element(selector, { "aria-label": label, oninput }, children);
    field.value = draft.get(`fields/${key}`) ?? "";
    return field;
  };
  function matchRows() {
    const names = draft.get("fields/url").match(/(?<=(?<!\$)\{)[^{}]+(?=\})/g) ?? [];
    for (const { key } of form.rows.filter((each) => each.inUrl)) {
      const rows = draft.get(`fields/${key}`);
      const kept = rows.filter(({ name, value }) => value || names.includes(name));
      const added = [...new Set(names)].filter((name) => !rows.some((row) => row.name === name));
      if (!added.length && kept.length === rows.length) continue;
      draft.set(`fields/${key}`, [...kept, ...added.map((name) => ({ name, value: "" }))]);
      redraw();
    }
  }
  const methods = [...new Set([...form.methods, draft.get("fields/method")])];
  const options = methods.map((each) => element("option", each));
  const first = fields.method ? bound("select", "method", "Method", options) : methodBadge(method);
  if (!("url" in fields)) return [first, element("span.clipped.grow.muted", operation)];
  const url = Object.assign(bound("input.grow", "url", "URL"), { type: "text", spellcheck: false });
  url.addEventListener("input", matchRows);
  return [first, url];
}

export function definitionTabs(draft) {
  const { form, files, operation, assertions } = draft.saved;
  const hasBody = Object.keys({ ...form.bodies, ...files }).length > 0;
  const isOfBody = (part) => /^(files\/|arguments$|fields\/body$)/.test(part);
  const pages = [
    hasBody && {
      name: "Body",
      key: "b",
      badge: badge(draft, "body", isOfBody),
      build: () => bodyEditor(draft),
    },
    ...form.rows.map((rows) => rowsPage(draft, rows)),
    {
      name: "Checks",
      badge: assertions.length > 0 && pill("plain", assertions.length),
      build: () => checks(draft),
    },
    { name: "Settings", build: () => textEditor(draft, "settings", "Settings", SETTINGS) },
    operation && { name: "Contract", build: () => guideView(draft) },
  ];
  return tabs("Request", pages.filter(Boolean));
}

function rowsPage(draft, { key, title, argument }) {
  const part = `fields/${key}`;
  const count = () => draft.get(part).filter((row) => row.enabled !== false).length;
  return {
    name: title,
    badge: badge(draft, key, (each) => each === part, count),
    build: () => rowsEditor(draft, { part, title, argument }),
  };
}

/** The number of rows that are sent, or a mark if a part of the tab has a problem. */
function badge(draft, name, holds, count = () => 0) {
  const view = element("span");
  draft.watch(`tab ${name}`, (problems) => {
    const isWrong = Object.keys(problems).some(holds);
    fill(view, isWrong ? pill("bad", "!") : count() > 0 && pill("plain", count()));
  });
  return view;
}

function checks({ item, saved: { assertions, stamps } }) {
  if (!assertions.length) {
    return empty("No assertions", element("p", "Send it, and choose Assert beside a value."));
  }
  const row = (text, position) => {
    const input = { item, position, stamp: stamps.assertions };
    const remove = ({ detail }) => detail < 2 && call("assertions remove", input).catch(failed);
    const attributes = { class: "quiet", "aria-label": `Remove ${text}` };
    return element("li", element("code.grow", text), button("Remove", remove, attributes));
  };
  return element("ul.assertions", assertions.map(row));
}
