// Two History entries: their differences by meaning, and their bodies side by side.

import { call } from "../api.js";
import { element, fill } from "../dom.js";
import { statusPill } from "../parts/badges.js";
import { problem } from "../parts/notices.js";
import { sideBySide } from "../parts/side-by-side.js";
import { changesTable } from "../parts/tables.js";
import { tabs } from "../parts/tabs.js";
import { caveats, verdict } from "../parts/verdict.js";
import { linkTo } from "../routes.js";
import { moment } from "../text/wording.js";

export async function comparisonView(from, to) {
  const compared = await call("history diff", { from, to });
  const [earlier, later] = [compared.from, compared.to];
  const items = [...new Set([earlier.item, later.item])].join(" → ");
  const ends = element("p.ends", linkOf(earlier), "→", linkOf(later));
  const pages = [
    { name: "Differences", build: () => differences(compared) },
    { name: "Side by side", build: () => bothBodies(from, to) },
  ];
  const status = { kind: "changed", path: "status" };
  if (earlier.status !== later.status) {
    compared.changes.unshift({ ...status, expected: `${earlier.status}`, actual: `${later.status}` });
  }
  const aside = verdict(compared, "No differences");
  return element(
    "article.stack",
    element("header.heading", element("div.grow", element("h1.clipped", items), ends)),
    tabs("Comparison", pages, { numbered: true, aside }),
  );
}

function linkOf({ id, at }) {
  return element("a", { href: linkTo({ entry: id }) }, moment(at));
}

function differences(compared) {
  const { changes } = compared;
  return [
    caveats(compared),
    changes.length
      ? changesTable(changes, ["Earlier", "Later"])
      : element("p.hint", "The two bodies mean the same."),
  ];
}

function bothBodies(...ids) {
  const view = element("div.stack");
  const side = (entry) => ({
    title: [statusPill(entry), moment(entry.at)],
    body: entry.response.body,
  });
  Promise.all(ids.map((id) => call("history show", { id })))
    .then((entries) => sideBySide(...entries.map(side)))
    .catch(problem)
    .then((content) => fill(view, content));
  return view;
}
