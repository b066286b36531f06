// A request's body. It goes by the shape of the value, and knows no protocol.

import { call } from "../api.js";
import { button, element, fill } from "../dom.js";
import { chosenFile } from "../parts/files.js";
import { failed, notes } from "../parts/notices.js";
import { rowsEditor } from "./rows.js";
import { textEditor } from "./text.js";

const BODY = "fields/body";

export function bodyEditor(draft) {
  const view = element("div.stack");
  const { form, bodyFile } = draft.saved;
  const draw = (...remarks) => fill(view, remarks, content());

  function content() {
    if (Object.keys(form.bodies).length) return chosenBody(draft, draw);
    const asArguments = draft.has("arguments");
    const label = asArguments ? "Edit as the message" : "Edit as JSON arguments";
    const turn = () => (asArguments ? toMessage() : toArguments()).catch(failed);
    const others = Object.keys(draft.saved.files).filter((it) => !asArguments || it !== bodyFile);
    return [
      form.hasArguments && element("div.toolbar.below", button(label, turn)),
      asArguments && textEditor(draft, "arguments", "Arguments"),
      texts(draft, others),
    ];
  }

  async function toArguments() {
    const input = { item: draft.item, edit: draft.edit() };
    const { text, isLossy } = await call("request arguments", input);
    draft.set("arguments", text);
    const loss = "The message holds more than its arguments say. A send or a save leaves that out.";
    draw(isLossy && notes([loss]));
  }

  async function toMessage() {
    const { text } = await call("request body", { item: draft.item, edit: draft.edit() });
    draft.set(`files/${bodyFile}`, text);
    draft.set("arguments", undefined);
    draw();
  }

  draw();
  return view;
}

function texts(draft, names) {
  return names.map((name, at) => [
    names.length > 1 && element("small.file", name),
    textEditor(draft, `files/${name}`, at || draft.has("arguments") ? name : "Request body"),
  ]);
}

function chosenBody(draft, draw) {
  const offered = Object.entries(draft.saved.form.bodies);
  const body = draft.get(BODY) ?? {};
  const titleOf = ({ kind, language } = {}) => {
    const alike = offered.filter(([, each]) => each.kind === kind);
    const same = alike.find(([, each]) => !language || each.language === language);
    return (same ?? alike.at(-1) ?? offered[0])[0];
  };
  function onchange({ target: { value: title } }) {
    const saved = draft.savedValue(BODY);
    draft.set(BODY, title === titleOf(saved) ? saved : draft.saved.form.bodies[title]);
    draw().querySelector("select").focus();
  }
  async function attach() {
    const { type, content } = await chosenFile();
    const { source } = await call("attach", { content });
    draft.set(BODY, { ...body, source, contentType: type || body.contentType });
    draw();
  }
  const options = offered.map(([it]) => element("option", { selected: it === titleOf(body) }, it));
  const template = draft.saved.form.bodies[titleOf(body)];
  const key = Object.keys(template).find((each) => Array.isArray(template[each]));
  const rows = { part: BODY, key, title: "Field", argument: "body", hasFiles: key === "parts" };
  const isInline = /^\s*([{$]|$)/.test(body.variables ?? "");
  const variables = element("input.grow", {
    type: "text",
    value: body.variables,
    "aria-label": "Variables",
    placeholder: "Variables, as JSON",
    oninput: () => draft.set(BODY, { ...draft.get(BODY), variables: variables.value }),
  });
  return [
    element(
      "div.toolbar.below",
      element("select", { "aria-label": "Kind of body", onchange }, options),
      "source" in template && button("Choose file", () => attach().catch(failed)),
      element("span.muted.clipped", body.contentType, " ", body.source?.path, body.source?.sha256),
      "variables" in template && isInline && variables,
    ),
    key && rowsEditor(draft, rows),
    texts(draft, [body.file, !isInline && body.variables].filter(Boolean)),
  ];
}
