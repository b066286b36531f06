// A row of tabs over one panel. A tab's content is built when it is first shown.

import { button, element, fill } from "../dom.js";

const STEPS = { ArrowLeft: -1, ArrowRight: 1 };
const lastChosen = new Map();

/**
 * Each of `pages` is `{name, badge, key, build}`. The choice is remembered under `label`, so a new
 * response opens on the tab that the last one was left on. With `numbered`, digits choose a tab.
 */
export function tabs(label, pages, { numbered = false, aside = null } = {}) {
  const panel = element("div.tab-panel", { role: "tabpanel", tabindex: 0 });
  const built = [];
  const controls = pages.map((page, index) => {
    const attributes = { role: "tab", "data-key": numbered ? index + 1 : page.key };
    const onclick = () => {
      choose(index);
      panel.querySelector(".editor")?.focus();
    };
    return button([page.name, page.badge], onclick, attributes);
  });

  function show(chosen) {
    controls.forEach((control, index) => {
      control.ariaSelected = index === chosen;
      control.tabIndex = index === chosen ? 0 : -1;
    });
    built[chosen] ??= pages[chosen].build();
    panel.ariaLabel = pages[chosen].name;
    fill(panel, built[chosen]);
  }

  function choose(index) {
    lastChosen.set(label, pages[index].name);
    show(index);
  }

  function onkeydown({ key, target }) {
    if (!(key in STEPS)) return;
    const next = (controls.indexOf(target) + STEPS[key] + pages.length) % pages.length;
    controls[next].focus();
    choose(next);
  }

  show(Math.max(pages.findIndex((page) => page.name === lastChosen.get(label)), 0));
  const list = element("div", { role: "tablist", "aria-label": label, onkeydown }, controls);
  return element("section.tabs", element("div.tab-bar", element("h2", label), list, aside), panel);
}
