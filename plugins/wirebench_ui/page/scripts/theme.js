// Light or dark: as the system has it, until the user chooses.

import { byId } from "./dom.js";

const THEMES = ["auto", "light", "dark"];

export function startTheme() {
  const control = byId("theme");
  const apply = (theme) => {
    document.documentElement.dataset.theme = theme;
    control.textContent = `Theme: ${theme}`;
    // Unlike storage, a cookie is shared by all ports, and each start may take another.
    document.cookie = `wirebench-theme=${theme}; max-age=31536000; samesite=strict`;
  };
  control.addEventListener("click", () => {
    const next = THEMES.indexOf(document.documentElement.dataset.theme) + 1;
    apply(THEMES[next % THEMES.length]);
  });
  apply(document.cookie.match(/wirebench-theme=(light|dark)/)?.[1] ?? "auto");
}
