// The dialog that imports a contract, a collection or a curl command.

import { call } from "../api.js";
import { element } from "../dom.js";
import { confirm, inform, labelled, textField } from "../parts/dialogs.js";
import { encoded } from "../parts/files.js";
import { notes } from "../parts/notices.js";
import { counted } from "../text/wording.js";

export function offerToImport() {
  const source = textField();
  const files = element("input", { type: "file", multiple: true });
  const text = element("textarea", { rows: 5, spellcheck: "false" });
  const name = textField({ placeholder: "Optional" });
  const update = element("input", { type: "checkbox" });
  async function action() {
    const given = [source.value.trim(), files.files.length, text.value.trim()].filter(Boolean);
    if (given.length !== 1) throw new Error("Give one of the three: a URL, files or a text.");
    const read = [...files.files].map(async (file) => [file.name, await encoded(file)]);
    const { result } = await call("import source", {
      source: source.value.trim() || null,
      uploads: Object.fromEntries(await Promise.all(read)),
      text: text.value.trim() || null,
      name: name.value.trim() || null,
      update: update.checked,
    });
    inform("Imported", report(result));
  }
  const sources = { "URL or path": source, "Or files": files, "Or paste a curl command": text };
  const content = [
    element("p.muted", "A contract, such as OpenAPI or WSDL, or another tool's collection."),
    labelled({ ...sources, Name: name }),
    element("label", update, "Update one that is already imported"),
  ];
  confirm({ title: "Import", content, label: "Import", action });
}

function report({ added, problems, notes: remarks, orphaned = [], secrets = [] }) {
  const line = ({ name, requests }) => element("p.hint", `${name}: ${counted(requests, "request")}`);
  return [
    added.map(line),
    notes(orphaned.map((path) => `Its operation is gone: ${path}`)),
    notes(secrets.map(({ variable }) => `Start the page with the variable ${variable} set.`)),
    notes(remarks),
    notes(problems.map(({ message }) => message)),
  ];
}
