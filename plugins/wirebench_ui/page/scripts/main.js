// Starts the page, and shows the view that the address names.

import { claimToken } from "./api.js";
import { watchForChanges } from "./changes.js";
import { byId, fill } from "./dom.js";
import { problem } from "./parts/notices.js";
import { currentRoute } from "./routes.js";
import { startShortcuts } from "./shortcuts.js";
import { startTheme } from "./theme.js";
import { startEnvironments } from "./views/environments.js";
import { startHistory } from "./views/history.js";
import { startTree } from "./views/tree.js";
import { welcomeView } from "./views/welcome.js";

let visit = new AbortController();

// These need half of all the modules, so the two lists are drawn without waiting for them.
const views = () => import("./views/index.js");

async function viewOf(route, signal) {
  if (!Object.keys(route).length) return welcomeView();
  const { requestView, entryView, comparisonView } = await views();
  if (route.request) return requestView(route.request, signal);
  if (route.entry) return entryView(route.entry);
  if (route.from && route.to) return comparisonView(route.from, route.to);
  return welcomeView();
}

async function showRoute() {
  claimToken();
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const main = byId("view");
  // Until the next view is there, no key may act on the one that is leaving.
  main.inert = true;
  const view = await viewOf(currentRoute(), signal).catch(problem);
  if (signal.aborted) return;
  fill(main, view);
  main.inert = false;
}

addEventListener("hashchange", showRoute);
showRoute();
startTheme();
startShortcuts();
startEnvironments();
startTree();
startHistory();
watchForChanges();
addEventListener("pointermove", views, { once: true });
addEventListener("keydown", views, { once: true });
