// The dialog that makes or changes an environment. Only what was changed is written.

import { call } from "../api.js";
import { element, fill } from "../dom.js";
import { confirm, labelled, textField } from "../parts/dialogs.js";
import { pairsIn } from "../text/pairs.js";
import { allEnvironments, chosenEnvironment } from "./environments.js";
import { currentTree } from "./tree.js";

const MASK = /<redacted>|%3Credacted%3E/i;

export function offerEnvironments() {
  const environments = allEnvironments();
  const options = environments.map(({ name }) => new Option(name, name));
  const which = element("select", { onchange: draw }, options, new Option("A new one", ""));
  const fields = element("div.fieldset");
  let form;
  function draw() {
    form = formOf(environments[which.selectedIndex]);
    fill(fields, form.content);
  }
  which.value = chosenEnvironment() ?? "";
  draw();
  const content = [environments.length > 0 && labelled({ Edit: which }), fields];
  const action = () => call("env set", form.input());
  confirm({ title: "Environments", content, label: "Save", action });
}

function formOf({ name: given, endpoints = {}, properties = {}, protected: isProtected } = {}) {
  const name = textField({ required: true, value: given ?? "", readonly: Boolean(given) });
  const addresses = currentTree().containers.map(({ name: title, slug }) => {
    const field = textField({ value: endpoints[slug], placeholder: "As its contract says" });
    return { title, slug, field };
  });
  // A value of several lines has no place here, and stays as it is in the file.
  const listed = Object.entries(properties).filter(([, value]) => !value.includes("\n"));
  const lines = listed.map((pair) => pair.join("=")).join("\n");
  const values = element("textarea", { rows: 4, placeholder: "KEY=VALUE", spellcheck: "false" });
  const protect = element("input", { type: "checkbox", checked: isProtected, disabled: isProtected });
  values.value = lines;

  function input() {
    const typed = pairsIn(values.value);
    const urls = addresses.map(({ slug, field }) => [slug, field.value.trim()]);
    return {
      name: name.value,
      endpoint: changed(urls.filter(([slug, url]) => url || slug in endpoints), endpoints),
      properties: changed(Object.entries(typed), properties),
      unset: listed.map(([key]) => key).filter((key) => !Object.hasOwn(typed, key)),
      protect: protect.checked,
    };
  }
  const content = [
    labelled({ Name: name }),
    addresses.map(({ title, field }) => labelled({ [`Address of ${title}`]: field })),
    labelled({ "Properties, one a line": values }),
    element("label", protect, "Protected"),
  ];
  return { content, input };
}

function changed(pairs, saved) {
  const found = pairs.filter(([key, value]) => value !== saved[key]);
  const [masked] = found.find(([, value]) => MASK.test(value)) ?? [];
  if (masked) throw new Error(`“${masked}” holds a mask. Type its whole value.`);
  return Object.fromEntries(found);
}
