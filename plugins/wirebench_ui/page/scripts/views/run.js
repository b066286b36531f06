// Runs a folder, a sequence or the whole project, and lists the results.

import { changes } from "../changes.js";
import { button, element, fill } from "../dom.js";
import { pill } from "../parts/badges.js";
import { growing, mapped } from "../parts/growing.js";
import { empty, notes, problem } from "../parts/notices.js";
import { changesTable } from "../parts/tables.js";
import { go, linkTo } from "../routes.js";
import { perform, progress } from "../tasks.js";
import { pairsIn } from "../text/pairs.js";
import { duration, moment } from "../text/wording.js";
import { environmentInput } from "./environments.js";
import { assertionRow } from "./response.js";
import { currentTree } from "./tree.js";

const TONES = { passed: "good", skipped: "plain" };

// By selector. A report outlives a look at one of its requests.
const runs = new Map();

export function runView(selector, signal) {
  const onchange = () => go({ run: choice.value });
  const choice = element("select.grow", { "aria-label": "What to run", onchange });
  const values = element("textarea.grow", {
    rows: 1,
    "aria-label": "Values",
    placeholder: "Values for this run, as KEY=VALUE",
  });
  const control = button("Start", start, { class: "primary", "data-key": "send" });
  const results = element("div.scroller");

  function start() {
    const run = async () => {
      const input = { selector, values: pairsIn(values.value), ...environmentInput() };
      return (await perform(`run ${selector}`, "run selection", input)).report;
    };
    runs.set(selector, run());
    show();
  }

  async function show() {
    const run = runs.get(selector);
    const advice = element("p", "A run checks assertions, and compares with each snapshot.");
    fill(results, !run && empty("No run yet", advice));
    if (run) fill(results, await run.then(reportView).catch(problem));
  }

  const listChoices = () => (fill(choice, choices()).value = selector);
  changes.addEventListener("tree", listChoices, { signal });
  listChoices();
  show();
  return element(
    "article.stack",
    element("header.heading", element("h1", "Run"), choice, values, control),
    progress(`run ${selector}`, "Running", control, signal),
    results,
  );
}

function choices() {
  const { containers, sequences } = currentTree();
  const titles = new Map([["", "All requests"]]);
  for (const { name, directory, requests } of containers) {
    titles.set(directory, name);
    for (const { folders, directory: inner } of requests) {
      folders.forEach((_, at) => {
        const steps = inner.split("/");
        const path = steps.slice(0, steps.length - folders.length + at + 1).join("/");
        titles.set(path, [name, ...folders.slice(0, at + 1)].join(" / "));
      });
    }
  }
  for (const [file, name] of Object.entries(sequences)) titles.set(file, `Sequence: ${name}`);
  return [...titles].map(([value, title]) => new Option(title, value));
}

function reportView({ summary, requests, error, interrupted, warnings, environment, startedAt }) {
  const counts = ["passed", "failed", "errored", "skipped"].filter((each) => summary[each]);
  const said = [interrupted && "Cancelled", ...counts.map((each) => `${summary[each]} ${each}`)];
  const isGood = summary.passed && !(error || interrupted || summary.failed || summary.errored);
  const facts = [environment, moment(startedAt), duration(summary.durationMs)].filter(Boolean);
  const verdict = element(`h3.verdict.${isGood ? "good" : "bad"}`, said.filter(Boolean).join(", "));
  return [
    element("div.toolbar.roomy", { role: "status" }, verdict, element("small", facts.join(" · "))),
    error && problem(error),
    notes(warnings),
    growing(element("ul.results"), mapped(requests, resultRow)),
  ];
}

function resultRow(row) {
  const { outcome, sequence, baseline, error, status, durationMs } = row;
  const item = sequence ? sequence.request : row.path;
  const title = sequence ? `${sequence.step}. ${row.name}` : row.path;
  const facts = [
    status,
    durationMs !== undefined && duration(durationMs),
    row.iteration && `iteration ${row.iteration}`,
    row.unasserted && "no assertions",
    baseline && `snapshot ${baseline.status}`,
    row.reason,
  ];
  const failures = row.assertions.filter((each) => each.outcome !== "passed");
  return element(
    "li",
    element(
      "div.toolbar",
      pill(TONES[outcome] ?? "bad", outcome),
      item ? element("a", { href: linkTo({ request: item }) }, title) : title,
      element("small", facts.filter(Boolean).join(" · ")),
    ),
    error && problem(error),
    element("ul.assertions", failures.map(assertionRow)),
    baseline?.changes && changesTable(baseline.changes, ["Expected", "Actual"]),
    notes(row.notes),
  );
}
