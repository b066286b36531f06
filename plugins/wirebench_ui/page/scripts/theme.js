// Light or dark: as the system has it, until the user chooses.

import { byId } from "./dom.js";

const THEMES = ["auto", "light", "dark"];

export function startTheme() {
  const control = byId("theme");
  const apply = (theme) => {
    document.documentElement.dataset.theme = theme;
    control.textContent = `Theme: ${theme}`;
    localStorage.setItem("theme", theme);
  };
  control.addEventListener("click", () => {
    const next = THEMES.indexOf(document.documentElement.dataset.theme) + 1;
    apply(THEMES[next % THEMES.length]);
  });
  apply(localStorage.getItem("theme") ?? "auto");
}
