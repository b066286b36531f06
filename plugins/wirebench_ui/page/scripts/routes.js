// The address says what the middle of the page shows, so Back, Forward and Reload work.

/** `{request}`, `{entry}`, `{from, to}`, `{run}`, or nothing. */
export function currentRoute() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

export function linkTo(route) {
  return `#${new URLSearchParams(route)}`;
}

export function go(route) {
  location.hash = linkTo(route);
}

/** Marks the link in a list that leads to what is shown. */
export function markCurrent(list) {
  const current = linkTo(currentRoute());
  for (const link of list.querySelectorAll("a")) {
    link.ariaCurrent = link.getAttribute("href") === current ? "page" : null;
  }
}
