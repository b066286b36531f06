// The response pane: status and time, then the body, the headers, the assertions and the snapshot.

import { element } from "../dom.js";
import { originBadge, pill, statusPill } from "../parts/badges.js";
import { bodyView } from "../parts/body.js";
import { empty, notes } from "../parts/notices.js";
import { pairsTable } from "../parts/tables.js";
import { tabs } from "../parts/tabs.js";
import { linkTo } from "../routes.js";
import { duration, moment, shortMoment, size } from "../text/wording.js";
import { snapshotPage } from "./snapshot.js";

const MARKS = { passed: "✓", failed: "✕", errored: "!" };

/** `exchange` is a History entry, or a send in that shape. `item` is the owner of its snapshot. */
export function responsePane(exchange, item) {
  const pages = [
    ...messagePages(exchange.response),
    assertionsPage(exchange),
    item && exchange.status !== undefined && snapshotPage(item, exchange),
    exchange.attachments?.length && attachmentsPage(exchange.attachments),
  ];
  const aside = summary(exchange, lastSent(exchange));
  const pane = tabs("Response", pages.filter(Boolean), { numbered: true, aside });
  return [notes(exchange.notes), pane];
}

export function messagePages(message) {
  const headers = Object.entries(message.headers);
  return [
    { name: "Body", build: () => bodyView(message) },
    {
      name: "Headers",
      badge: pill("plain", headers.length),
      build: () => (headers.length ? pairsTable(headers) : empty("No headers")),
    },
  ];
}

export function summary(exchange, ...more) {
  const time = element("span", duration(exchange.durationMs));
  return element("p.summary", { role: "status" }, statusPill(exchange), time, more);
}

function lastSent(exchange) {
  const { id, at, environment } = exchange;
  if (!at) return id && element("a", { href: linkTo({ entry: id }) }, "In History");
  const link = element("a", { href: linkTo({ entry: id }), title: moment(at) }, shortMoment(at));
  return [environment && element("span", environment), link, originBadge(exchange)];
}

function assertionsPage({ assertions }) {
  const page = (build, badge) => ({ name: "Assertions", build, badge });
  const nothing = (title, advice) => page(() => empty(title, element("p", advice)));
  if (!assertions) {
    return nothing("This response is from History", "Send the request to check its assertions.");
  }
  if (!assertions.length) {
    return nothing("No assertions", "List some under “assertions” in the request's file.");
  }
  const passed = assertions.filter((each) => each.outcome === "passed").length;
  const tone = passed === assertions.length ? "good" : "bad";
  const badge = pill(tone, `${passed}/${assertions.length}`);
  return page(() => element("ul.assertions", assertions.map(assertionRow)), badge);
}

function assertionRow({ outcome, label, expected, actual, message, file, line }) {
  const passed = outcome === "passed";
  const facts = Object.entries({ expected, actual }).filter(([, value]) => value !== undefined);
  return element(
    "li",
    element(passed ? "b.good" : "b.bad", { role: "img", "aria-label": outcome }, MARKS[outcome]),
    element(
      "div.grow",
      label,
      !passed && facts.length > 0 && pairsTable(facts),
      !passed && message && element("p.muted", message),
      file && element("p.muted", `at ${file}:${line}`),
    ),
  );
}

function attachmentsPage(attachments) {
  const pairs = attachments.map((each) => [each.name, `${each.contentType}, ${size(each.size)}`]);
  const badge = pill("plain", pairs.length);
  return { name: "Attachments", badge, build: () => pairsTable(pairs) };
}
