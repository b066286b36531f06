// Starts the page, and shows the view that the address names.

import { claimToken } from "./api.js";
import { changes, watchForChanges } from "./changes.js";
import { byId, fill } from "./dom.js";
import { failed, problem } from "./parts/notices.js";
import { splitter } from "./parts/splitter.js";
import { currentRoute, go } from "./routes.js";
import { startShortcuts } from "./shortcuts.js";
import "./tasks.js";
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
  const { requestView, entryView, comparisonView, runView } = await views();
  if (route.request) return requestView(route.request, signal);
  if ("run" in route) return runView(route.run, signal);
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
  const view = await viewOf(currentRoute(), signal).catch((error) => {
    changes.addEventListener("project", showRoute, { signal });
    return problem(error);
  });
  if (signal.aborted) return;
  fill(main, view);
  main.inert = false;
}

function startFrame() {
  const dialogs = { import: "offerToImport", new: "offerToCreate", setup: "offerEnvironments" };
  for (const [id, name] of Object.entries(dialogs)) {
    byId(id).addEventListener("click", () => views().then((all) => all[name]()).catch(failed));
  }
  byId("run").addEventListener("click", () => go({ run: "" }));
  const [requests, history] = document.querySelectorAll(".panel");
  requests.after(splitter("requests", requests, "x"));
  history.before(splitter("history", history, "x", -1));
}

addEventListener("hashchange", showRoute);
showRoute();
startFrame();
startTheme();
startShortcuts();
startEnvironments();
startTree();
startHistory();
watchForChanges();
addEventListener("pointermove", views, { once: true });
addEventListener("keydown", views, { once: true });
