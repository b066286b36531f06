// The Snapshot tab: how a response compares with its request's golden, and what to do about it.

import { call } from "../api.js";
import { changes } from "../changes.js";
import { button, element, fill } from "../dom.js";
import { pill } from "../parts/badges.js";
import { confirm, inform } from "../parts/dialogs.js";
import { empty, problem, toast } from "../parts/notices.js";
import { sideBySide } from "../parts/side-by-side.js";
import { changesTable } from "../parts/tables.js";
import { caveats, verdict } from "../parts/verdict.js";
import { moment } from "../text/wording.js";
import { rulesBox } from "./rules.js";

/** It compares at once, so that its badge speaks before the tab is opened. */
export function snapshotPage(item, exchange) {
  const tab = new SnapshotTab(item, exchange);
  const followFile = () =>
    tab.badge.isConnected ? tab.compareAfter() : changes.removeEventListener("project", followFile);
  changes.addEventListener("project", followFile);
  tab.compareAfter();
  return { name: "Snapshot", badge: tab.badge, build: () => tab.view };
}

class SnapshotTab {
  badge = element("span");
  #failure = element("div");
  #content = element("div.stack", element("p.hint", "Comparing…"));
  view = element("div.stack.snapshot", { tabindex: -1 }, this.#failure, this.#content);

  // These stay in place from one comparison to the next, and so keep the focus and any typing.
  #headline = element("div.grow", { role: "status" });
  #findings = element("div.scroller");
  #rules = rulesBox({
    add: (rule, done) => this.compareAfter(() => this.#ignore(rule).then(done)),
    remove: (rule) => this.compareAfter(() => call("golden unignore", { item: this.#item, rule })),
  });
  #compare = button("Compare side by side", () => this.#showBoth());
  #update = button("Update snapshot", () => this.#confirmUpdate());
  #delete = button("Delete snapshot", () => this.#confirmDelete());
  #review = element(
    "div.stack",
    element("div.toolbar.roomy", this.#headline, this.#compare, this.#update, this.#delete),
    element("div.review", this.#findings, this.#rules.view),
  );

  #queue = Promise.resolve();
  /** Why the last action failed. It stays until the next one, whatever files change meanwhile. */
  #refusal = null;
  #drawn = "";
  #item;
  #entryId;
  #body;

  constructor(item, { id, response }) {
    this.#item = item;
    this.#entryId = id;
    this.#body = response.body;
  }

  /** Runs an action, if given, and compares. Actions take turns. */
  compareAfter(action) {
    this.#queue = this.#queue.then(async () => {
      const hadFocus = this.view.contains(document.activeElement);
      if (action) this.#refusal = await action().then(() => null, problem);
      const unread = await this.#load().then(() => null, problem);
      fill(this.#failure, this.#refusal ?? unread);
      if (hadFocus && document.activeElement === document.body) this.view.focus();
    });
  }

  async #load() {
    const review = await call("golden review", { item: this.#item, id: this.#entryId });
    const { baseline } = review;
    // Drawing the same again would take the focus from a button, or a click from under the mouse.
    const drawn = JSON.stringify(review);
    if (drawn === this.#drawn) return;
    this.#drawn = drawn;
    fill(this.badge, badgeOf(baseline));
    if (baseline.status === "missing") this.#drawMissing();
    else this.#drawReview(review);
  }

  #drawMissing() {
    const save = () => this.compareAfter(() => this.#keep());
    const offer = [
      element("p", "Keep this response as the known-good one, and each send is compared with it."),
      button("Save as snapshot", save, { class: "primary" }),
    ];
    fill(this.#content, empty("No snapshot saved", offer));
  }

  #drawReview(review) {
    const { baseline, savedAt, ignore } = review;
    const isReadable = baseline.status !== "unreadable";
    const [headline, findings] = this.#report(review);
    fill(this.#headline, headline, savedAt ? element("small", `Saved ${moment(savedAt)}`) : null);
    fill(this.#findings, findings);
    this.#update.hidden = !isReadable;
    this.#compare.hidden = !isReadable || !this.#body;
    this.#rules.show(isReadable ? ignore : null);
    if (!this.#review.parentNode) fill(this.#content, this.#review);
  }

  #report({ baseline, wider }) {
    const refusal = (title) => [element("h3.verdict", title), element("p.hint", baseline.error)];
    if (baseline.status === "unreadable") return refusal("The snapshot cannot be read");
    if (baseline.status === "too-large") return refusal("Too large to compare semantically");
    const offer = (label, rule) => {
      // The second click of a double click would land on the row that has moved up.
      const ignore = ({ detail }) => detail < 2 && this.compareAfter(() => this.#ignore(rule));
      return rule && button(label, ignore, { "aria-label": `Ignore ${rule}`, title: rule });
    };
    const ignoring = ({ path }) =>
      path.startsWith("/") && [offer("Ignore", path), offer("In all", wider[path])];
    const findings = baseline.changes
      ? changesTable(baseline.changes, ["Expected", "Actual"], ignoring)
      : element("p.hint", "The comparison is by meaning: key order and formatting do not count.");
    return [verdict(baseline, "Matches the snapshot"), [caveats(baseline), findings]];
  }

  #ignore(rule) {
    return call("snapshot ignore", { item: this.#item, rules: [rule] });
  }

  async #keep() {
    const { file, redacted } = await call("golden keep", { item: this.#item, id: this.#entryId });
    toast(`Saved ${file}${redacted ? `, with <redacted> at ${redacted.join(", ")}` : ""}`);
  }

  async #showBoth() {
    const response = { title: "This response", body: this.#body };
    try {
      const { body } = await call("snapshot show", { item: this.#item });
      const both = sideBySide({ title: "Snapshot", body }, response);
      inform("Snapshot and response", both, { wide: true });
    } catch (error) {
      fill(this.#failure, problem(error));
    }
  }

  #confirmUpdate() {
    confirm({
      title: "Update the snapshot?",
      content: element("p", "This response becomes the known-good one. The ignore rules are kept."),
      label: "Update",
      action: () => this.compareAfter(() => this.#keep()),
    });
  }

  #confirmDelete() {
    confirm({
      title: "Delete the snapshot?",
      content: element("p", "Its file is removed from the project, with its ignore rules."),
      label: "Delete",
      danger: true,
      action: () => this.compareAfter(() => call("snapshot delete", { item: this.#item })),
    });
  }
}

function badgeOf({ status, changes: found, truncated }) {
  if (status === "missing") return null;
  if (status === "matched") return pill("good", "✓");
  return pill("bad", found ? `${found.length}${truncated ? "+" : ""}` : "!");
}
