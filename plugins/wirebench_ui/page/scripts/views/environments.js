// The environment picker. A protected one is used only after its name is typed.

import { newestCall } from "../api.js";
import { changes } from "../changes.js";
import { byId, element, fill } from "../dom.js";
import { confirm, labelled, textField } from "../parts/dialogs.js";

const listEnvironments = newestCall("env list");
const picker = byId("environment");
let environments = [];
let chosen;

export function allEnvironments() {
  return environments;
}

export function chosenEnvironment() {
  return chosen?.name ?? null;
}

/** What a send or a run says of its environment. */
export function environmentInput() {
  return { environment: chosenEnvironment(), confirmed: Boolean(chosen?.protected) };
}

export function startEnvironments() {
  picker.addEventListener("change", pick);
  // A browser would take a stray letter as a choice.
  picker.addEventListener("keypress", (event) => /^\S$/.test(event.key) && event.preventDefault());
  // If they cannot be read, the picker stays as it is, and a send names the broken file.
  changes.addEventListener("project", () => loadEnvironments().catch(() => {}));
}

export async function loadEnvironments() {
  ({ environments } = await listEnvironments());
  draw();
}

export function choose(name, { confirmed = false } = {}) {
  sessionStorage.setItem("environment", JSON.stringify({ name, confirmed }));
  draw();
}

function pick() {
  const { name, protected: isProtected } = environments.find((it) => it.name === picker.value);
  if (!isProtected) return choose(name);
  draw();
  const typed = textField();
  function action() {
    if (typed.value !== name) throw new Error(`Type “${name}” to use it.`);
    choose(name, { confirmed: true });
  }
  const content = labelled({ [`Type “${name}” to send there from this tab`]: typed });
  confirm({ title: `${name} is protected`, content, label: "Use it", danger: true, action });
}

function draw() {
  const before = chosenEnvironment();
  const { name, confirmed } = JSON.parse(sessionStorage.getItem("environment")) ?? {};
  // Where the chosen one is gone, no other takes its place unasked.
  chosen = environments.find((it) => (!name || it.name === name) && (confirmed || !it.protected));
  if (chosen) {
    const remembered = { name: chosen.name, confirmed };
    sessionStorage.setItem("environment", JSON.stringify(remembered));
  }
  const options = environments.map((each) =>
    element(
      "option",
      { value: each.name, selected: each === chosen, "data-protected": each.protected },
      each.protected ? `${each.name} (protected)` : each.name,
    ),
  );
  const prompt = element("option", { value: "", selected: true, disabled: true }, "Choose…");
  fill(picker, !chosen && prompt, options);
  byId("environment-picker").hidden = !environments.length;
  if (chosenEnvironment() !== before) changes.dispatchEvent(new Event("environment"));
}
