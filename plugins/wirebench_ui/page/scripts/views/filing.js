// The dialogs that make, copy, rename and delete a saved request.

import { call } from "../api.js";
import { button, element, fill } from "../dom.js";
import { confirm, labelled, textField } from "../parts/dialogs.js";
import { go } from "../routes.js";
import { currentTree, operationWords } from "./tree.js";

export async function offerToCreate() {
  const { containers } = currentTree();
  const operations = await operationWords();
  const choices = containers.map(({ slug, name }) => new Option(name, slug));
  const container = element("select", { required: true, onchange: listOperations }, choices);
  const operation = element("select");
  const [name, folder] = [textField({ required: true }), textField({ placeholder: "Optional" })];
  function listOperations() {
    const { hasBlank } = containers[container.selectedIndex] ?? {};
    const keys = Object.keys(operations[container.value] ?? {});
    const blank = hasBlank && new Option("None: a blank request", "");
    fill(operation, blank, keys.map((key) => new Option(key, key)));
  }
  async function action() {
    const place = { container: container.value, folder: folder.value, name: name.value };
    const made = await call("request create", { ...place, operation: operation.value || null });
    go({ request: made.item });
  }
  listOperations();
  const content = labelled({ Name: name, In: container, Operation: operation, Folder: folder });
  confirm({ title: "New request", content, label: "Create", action });
}

export function filingButtons(draft) {
  const offers = { Duplicate: offerToCopy, Rename: offerToRename, Delete: offerToDelete };
  return Object.entries(offers).map(([label, offer]) =>
    button(`${label}…`, () => offer(draft), { class: "quiet" }),
  );
}

function offerToCopy({ item, saved, isEdited }) {
  const name = textField({ required: true, value: `${saved.name} copy` });
  confirm({
    title: "Duplicate the request",
    content: [labelled({ Name: name }), isEdited && element("p", "The unsaved edit stays here.")],
    label: "Duplicate",
    action: async () => go({ request: (await call("request copy", { item, name: name.value })).item }),
  });
}

function offerToRename(draft) {
  const name = textField({ required: true, value: draft.saved.name });
  const [anyway, insisting] = insistence();
  async function action() {
    if (draft.isEdited) throw new Error("Save or reset the edit first.");
    const { item } = await insisting("request rename", { item: draft.item, name: name.value });
    go({ request: item });
  }
  const content = [labelled({ Name: name }), anyway];
  confirm({ title: "Rename the request", content, label: "Rename", action });
}

function offerToDelete(draft) {
  const [anyway, insisting] = insistence();
  async function action() {
    await insisting("request delete", { item: draft.item });
    draft.reset();
    go({});
  }
  const content = [element("p", `${draft.saved.file} goes, with its body and its snapshot.`), anyway];
  confirm({ title: "Delete the request?", content, label: "Delete", danger: true, action });
}

/** A box that appears when another file names the request, and a `call` that heeds it. */
function insistence() {
  const box = element("input", { type: "checkbox" });
  const view = element("label", { hidden: true }, box, "Do it anyway");
  const insisting = (command, input) =>
    call(command, { ...input, anyway: box.checked }).catch((error) => {
      if (error.code === "item-in-use") view.hidden = false;
      throw error;
    });
  return [view, insisting];
}
