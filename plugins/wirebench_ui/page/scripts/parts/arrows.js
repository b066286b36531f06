// Makes a search field and the list under it one stop for Tab, with arrow keys inside.

const ROWS = "a, summary";

/** The list's rows have `tabindex="-1"`. Enter in the field opens the first link. */
export function arrowKeys(field, list) {
  list.tabIndex = -1;
  function move(event) {
    const inField = event.target === field;
    if (event.key === "Enter" && inField && !event.ctrlKey && !event.metaKey) {
      list.querySelector("a")?.click();
    }
    if (!/^(Arrow(Up|Down)|Home|End)$/.test(event.key)) return;
    const rows = [...list.querySelectorAll(ROWS)].filter((row) => row.checkVisibility());
    const here = rows.indexOf(event.target);
    const ends = inField ? {} : { Home: rows[0], End: rows.at(-1) };
    const next = { ArrowDown: rows[here + 1], ArrowUp: rows[here - 1] ?? field, ...ends };
    if (next[event.key]) {
      event.preventDefault();
      next[event.key].focus();
    }
  }
  field.addEventListener("keydown", move);
  list.addEventListener("keydown", move);
}

/** Redraws a list, and keeps the focus on the row that had it. */
export function keepingFocus(list, redraw) {
  const focused = list.contains(document.activeElement) && document.activeElement.dataset.row;
  redraw();
  if (focused) list.querySelector(`[data-row="${CSS.escape(focused)}"]`)?.focus();
}
