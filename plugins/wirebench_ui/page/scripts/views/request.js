// One saved request: its editors, where it would go, and its newest response.

import { call, newestCall } from "../api.js";
import { changes } from "../changes.js";
import { button, element, fill } from "../dom.js";
import { addressFields, definitionTabs } from "../editors/definition.js";
import { Draft } from "../editors/draft.js";
import { confirm } from "../parts/dialogs.js";
import { keepingCaret } from "../parts/caret.js";
import { failed, notes, problem, toast } from "../parts/notices.js";
import { splitter } from "../parts/splitter.js";
import { SEND_KEYS } from "../shortcuts.js";
import { perform, progress } from "../tasks.js";
import { showCurl } from "./curl.js";
import { chosenEnvironment, environmentInput } from "./environments.js";
import { filingButtons } from "./filing.js";
import { Outcome } from "./outcome.js";

const TYPING_MS = 120;

/** `signal` says when the view is left. */
export async function requestView(item, signal) {
  const draft = new Draft(item, await call("request open", { item }));
  const outcome = new Outcome(draft);
  const [readFile, readPreview] = ["request open", "request preview"].map(newestCall);
  const title = element("h1.clipped.grow");
  const address = element("div.fields.grow");
  const destination = element("p.address", { role: "note", "aria-label": "Destination" });
  const [unreadable, remarks] = [element("div"), element("div")];
  const definition = element("div.definition.editing");
  const keys = element("kbd", { "aria-hidden": "true" }, SEND_KEYS);
  const sending = button(["Send", keys], send, { class: "primary", "data-key": "send" });
  const saving = button("Save", () => save(draft.stamps()).catch(refuse), { "data-key": "save" });
  const resetting = button("Reset", reset, { class: "quiet" });
  const input = () => ({ item, edit: draft.edit(), environment: chosenEnvironment() });
  const curl = button("Copy as curl", () => showCurl("request curl", input()), { class: "quiet" });
  const view = element(
    "article.stack",
    element("header.heading", title, element("div.actions", curl, filingButtons(draft))),
    element("div.heading", address, element("div.actions", resetting, saving, sending)),
    destination,
    unreadable,
    remarks,
    progress(`send ${item}`, "Sending", sending, signal),
    definition,
    splitter("definition", definition, "y"),
    outcome.view,
  );
  let pause;

  function draw() {
    const { group, name, file } = draft.saved;
    fill(title, element("span.muted", `${group.replaceAll("/", " / ")} / `), name).title = file;
    keepingCaret(view, () => {
      fill(address, addressFields(draft, drawTabs));
      drawTabs();
    });
    showState();
  }

  function drawTabs() {
    fill(definition, definitionTabs(draft));
  }

  function showState() {
    saving.disabled = resetting.hidden = !draft.isEdited;
    outcome.showEdit();
    destination.ariaBusy = true;
    clearTimeout(pause);
    pause = setTimeout(preview, TYPING_MS);
  }

  async function preview() {
    const found = await readPreview(input()).catch((obstacle) => ({ obstacle, problems: {} }));
    fill(destination, found.destination ?? element("span.bad", found.obstacle.message));
    destination.ariaBusy = false;
    draft.report(found.problems);
  }

  function refresh() {
    fill(remarks);
    outcome.forgetFailure();
    showState();
  }

  function send() {
    const request = { ...input(), ...environmentInput() };
    outcome.follow(perform(`send ${item}`, "request send", request), request.edit);
  }

  async function save(stamps) {
    const edit = draft.edit();
    saving.disabled = true;
    const done = await call("request save", { item, edit, stamps }).finally(showState);
    draft.settle(edit, await call("request open", { item }));
    draw();
    fill(remarks, notes(done.notes));
    toast(`Saved ${draft.saved.file}`);
  }

  function refuse(error) {
    if (error.code !== "changed-on-disk") return failed(error);
    confirm({
      title: "Overwrite the change on disk?",
      content: element("p", `${error.message} To see it, cancel and choose Reset.`),
      label: "Overwrite",
      danger: true,
      action: () => save({}),
    });
  }

  function reset() {
    const restore = draft.reset();
    const undo = button("Undo", () => {
      restore();
      draw();
      fill(remarks);
    });
    draw();
    fill(remarks, element("p.notice.progress", element("span.grow", "The edit is dropped."), undo));
    undo.focus();
  }

  async function followFile() {
    outcome.forgetFailure();
    try {
      const read = await readFile({ item });
      const isNew = JSON.stringify(read) !== JSON.stringify(draft.saved);
      draft.saved = read;
      fill(unreadable);
      if (isNew) draw();
      else showState();
      loadGuide();
    } catch (error) {
      fill(unreadable, problem(error));
    }
    outcome.load();
  }

  async function loadGuide() {
    const { operation } = draft.saved;
    if (!operation) return;
    const unread = ({ message }) => ({ summary: message, fields: [] });
    draft.guide = await call("request guide", { operation }).catch(unread);
    draft.report();
  }

  draft.addEventListener("edit", refresh);
  changes.addEventListener("environment", refresh, { signal });
  changes.addEventListener("project", followFile, { signal });
  changes.addEventListener("history", () => outcome.load(), { signal });
  draw();
  await outcome.load();
  loadGuide();
  return view;
}
