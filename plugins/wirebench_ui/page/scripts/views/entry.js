// One History entry: the request as it was sent, its response, and a way to keep it.

import { call } from "../api.js";
import { button, element } from "../dom.js";
import { methodBadge, originBadge } from "../parts/badges.js";
import { confirm, inform } from "../parts/dialogs.js";
import { notes, toast } from "../parts/notices.js";
import { tabs } from "../parts/tabs.js";
import { go } from "../routes.js";
import { moment } from "../text/wording.js";
import { showCurl } from "./curl.js";
import { messagePages, summary } from "./response.js";

export async function entryView(id) {
  const entry = await call("history show", { id });
  const heading = element(
    "header.heading",
    element(
      "div.grow",
      element("h1.clipped", entry.item),
      element("p.address", methodBadge(entry.method), element("span", entry.url)),
    ),
    button("Copy as curl", () => showCurl("history show", { id, asCurl: true })),
    !entry.error && button("Keep as request", () => offerToKeep(entry), { "data-key": "s" }),
  );
  const sent = element(
    "p.summary",
    element("span", `Sent ${moment(entry.at)}`),
    entry.environment && element("span", entry.environment),
    originBadge(entry),
  );
  const [body, headers] = messagePages(entry, "request");
  const hasBody = entry.request.body || entry.request.binaryBytes;
  const requestPages = hasBody ? [body, headers] : [headers];
  const options = { numbered: true, aside: summary(entry) };
  return element(
    "article.stack",
    heading,
    element("div.definition", tabs("Request", requestPages, { aside: sent })),
    notes(trail(entry)),
    element("div.outcome", tabs("Response", messagePages(entry, "response"), options)),
  );
}

/** The redirects that a send followed, and the error that ended it. */
function trail({ redirects = [], error }) {
  const hops = redirects.map(({ status, url }) => `${status} redirect to ${url}`);
  return error ? [...hops, error.message] : hops;
}

function offerToKeep(entry) {
  const name = element("input", { type: "text", required: true, autocomplete: "off" });
  const snapshot = element("input", { type: "checkbox" });
  async function keep() {
    const input = { historyId: entry.id, name: name.value, snapshot: snapshot.checked };
    const saved = await call("save", { ...input, dropFailing: true });
    go({ request: saved.item });
    toast(`Saved ${saved.file}`);
    if (saved.notes) inform("The request is saved", notes(saved.notes));
  }
  confirm({
    title: "Keep as a saved request",
    content: [
      element("p", "It gets assertions that hold for this response, so that a run can test it."),
      element("label.field", "Name", name),
      element("label", snapshot, "Also keep the response as its snapshot"),
    ],
    label: "Save",
    action: keep,
  });
}
