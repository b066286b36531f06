// The environment picker. It never picks a protected environment by itself.

import { newestCall } from "../api.js";
import { changes } from "../changes.js";
import { byId, element, fill } from "../dom.js";

const listEnvironments = newestCall("env list");

export function chosenEnvironment() {
  return byId("environment").value || null;
}

export function startEnvironments() {
  byId("environment").addEventListener("change", () => {
    sessionStorage.setItem("environment", chosenEnvironment());
  });
  // If they cannot be read, the picker stays as it is, and a send names the broken file.
  changes.addEventListener("project", () => listEnvironments().then(draw, () => {}));
}

function draw({ environments }) {
  const remembered = sessionStorage.getItem("environment");
  // Where the chosen one is gone, no other takes its place unasked.
  const isWanted = (each) => (remembered ? each.name === remembered : !each.protected);
  const chosen = environments.find(isWanted);
  if (chosen) sessionStorage.setItem("environment", chosen.name);
  const options = environments.map((each) =>
    element(
      "option",
      { value: each.name, selected: each === chosen, "data-protected": each.protected },
      each.protected ? `${each.name} (protected)` : each.name,
    ),
  );
  const prompt = element("option", { value: "", selected: true, disabled: true }, "Choose…");
  fill(byId("environment"), !chosen && prompt, options);
  byId("environment-picker").hidden = !environments.length;
}
