// One saved request: what its file says, its body to edit for one send, and its response.

import { call } from "../api.js";
import { changes } from "../changes.js";
import { button, element, fill } from "../dom.js";
import { methodBadge } from "../parts/badges.js";
import { empty, problem } from "../parts/notices.js";
import { tabs } from "../parts/tabs.js";
import { SEND_KEYS } from "../shortcuts.js";
import { bodyEditor } from "./editor.js";
import { chosenEnvironment } from "./environments.js";
import { responsePane } from "./response.js";
import { settingsPages } from "./settings.js";

/** `signal` says when the view is left. */
export async function requestView(item, signal) {
  let request = await call("request", { item });
  let editor;
  let sending = false;
  const heading = element("header.heading");
  const definition = element("div.definition");
  const outcome = element("div.outcome");
  const keys = element("kbd", { "aria-hidden": "true" }, SEND_KEYS);
  const control = button(["Send", keys], send, { class: "primary", "data-key": "send" });

  function draw() {
    editor = bodyEditor(item, request);
    const body = editor ? [{ name: "Body", key: "b", build: () => editor.view }] : [];
    const pages = [...body, ...settingsPages(request)];
    fill(heading, title(request), control);
    fill(definition, pages.length > 0 && tabs("Request", pages));
  }

  async function send() {
    if (sending) return;
    sending = control.ariaBusy = outcome.ariaBusy = true;
    try {
      const body = editor?.editedBody() ?? null;
      const input = { item, environment: chosenEnvironment(), body };
      const sent = await call(body === null ? "send" : "send edited", input);
      const response = { ...sent, id: sent.historyId, ok: isSuccess(sent), response: sent };
      fill(outcome, responsePane(response, request.goldens && item));
    } catch (error) {
      fill(outcome, problem(error));
    }
    sending = control.ariaBusy = outcome.ariaBusy = false;
  }

  async function followFile() {
    try {
      const read = await call("request", { item });
      if (fingerprint(read) === fingerprint(request)) return;
      request = read;
      draw();
    } catch (error) {
      request = { ...request, settings: null };
      fill(definition, problem(error));
    }
  }

  draw();
  fill(outcome, await lastResponse(item, request).catch(problem));
  changes.addEventListener("project", followFile, { signal });
  return element("article.stack", heading, definition, outcome);
}

function title({ name, group, method, operation, settings }) {
  const address = settings.url ?? settings.endpointUrl ?? operation;
  return element(
    "div.grow",
    element("h1.clipped", element("span.muted", `${group.replaceAll("/", " / ")} / `), name),
    element("p.address", methodBadge(method), element("span.clipped", address)),
  );
}

async function lastResponse(item, { newestId, goldens }) {
  if (!newestId) {
    const advice = `Choose Send, or press ${SEND_KEYS.replace(" ", "+")}.`;
    return empty("Not sent yet", element("p", advice));
  }
  return responsePane(await call("history show", { id: newestId }), goldens && item);
}

function fingerprint(request) {
  return JSON.stringify({ ...request, newestId: null });
}

// The result of `send` has no `ok`. A status under 100 is gRPC's, where only 0 is a success.
function isSuccess({ status }) {
  return status === 0 || (status >= 100 && status < 400);
}
