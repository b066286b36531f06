// The response pane: status and time, then the body, the headers, the assertions and the snapshot.

import { call } from "../api.js";
import { button, element } from "../dom.js";
import { originBadge, pill, statusPill } from "../parts/badges.js";
import { bodyView } from "../parts/body.js";
import { bytesOf, download } from "../parts/files.js";
import { empty, failed, notes, problem, toast } from "../parts/notices.js";
import { pairsTable } from "../parts/tables.js";
import { tabs } from "../parts/tabs.js";
import { linkTo } from "../routes.js";
import { duration, moment, shortMoment, size } from "../text/wording.js";
import { snapshotPage } from "./snapshot.js";

const MARKS = { passed: "✓", failed: "✕", errored: "!" };
const FAILED_SINCE = "This request failed in a run after this response. Send it again.";

/** `answer` is the server's, for the request of `draft`. `remark` goes beside the status. */
export function responsePane(answer, { item, saved }, remark) {
  const { exchange, attachments = [] } = answer;
  const add = (assertion) =>
    call("assertions set", { item, assertions: [assertion] }).then(confirmAdded, failed);
  const isAnswered = exchange.status !== undefined;
  const pages = [
    ...messagePages(exchange, "response", add),
    isAnswered && assertionsPage(answer, add),
    isAnswered && saved.goldens && snapshotPage(item, exchange),
    attachments.length && attachmentsPage(exchange.id, attachments),
    { name: "Sent", build: () => sentView(exchange) },
  ];
  const aside = summary(exchange, lastSent(exchange), remark);
  const pane = tabs("Response", pages.filter(Boolean), { numbered: true, aside });
  const outdated = answer.failedSince && problem({ message: FAILED_SINCE });
  return [outdated, exchange.error && problem(exchange.error), notes(answer.notes), pane];
}

function confirmAdded({ results: [result] = [], notes: remarks = [] }) {
  toast([result && `Asserts ${result.label}`, ...remarks].filter(Boolean).join(". ") || "Added.");
}

function sentView({ id, method, url, request }) {
  return [
    pairsTable([[method, url], ...Object.entries(request.headers)]),
    element("div", bodyView(request, { id, side: "request" })),
  ];
}

export function messagePages(exchange, side, onpick = null) {
  const message = exchange[side];
  const headers = Object.entries(message.headers);
  return [
    { name: "Body", build: () => bodyView(message, { id: exchange.id, side }, onpick) },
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
  const link = element("a", { href: linkTo({ entry: id }), title: moment(at) }, shortMoment(at));
  return [environment && element("span", environment), link, originBadge(exchange)];
}

function assertionsPage({ assertions = [], exchange: { status } }, add) {
  const offers = [
    [`Assert status ${status}`, { type: "status", equals: status }],
    ["Assert that it fits the contract", { type: "schema" }],
  ];
  const controls = offers
    .filter(([, { type }]) => !assertions.some((each) => each.type === type))
    .map(([label, assertion]) => button(label, () => add(assertion)));
  const advice = element("span.muted", "To check a value, choose Assert beside it in the body.");
  const build = () => [
    element("ul.assertions", assertions.map(assertionRow)),
    element("div.toolbar.below", controls, advice),
  ];
  const passed = assertions.filter((each) => each.outcome === "passed").length;
  const tone = passed === assertions.length ? "good" : "bad";
  const badge = assertions.length > 0 && pill(tone, `${passed}/${assertions.length}`);
  return { name: "Assertions", badge, build };
}

export function assertionRow({ outcome, label, expected, actual, message, file, line }) {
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

function attachmentsPage(id, attachments) {
  const pairs = attachments.map(({ name, contentType, size: length }, attachment) => {
    const save = () => bytesOf({ id, attachment }).then((bytes) => download(name, bytes), failed);
    return [name, [`${contentType}, ${size(length)} `, button("Download", save)]];
  });
  const badge = pill("plain", pairs.length);
  return { name: "Attachments", badge, build: () => pairsTable(pairs) };
}
