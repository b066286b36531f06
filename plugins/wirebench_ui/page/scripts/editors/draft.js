// A request with its unsaved edit. A part is `fields/KEY`, `files/NAME`, `settings` or `arguments`.

// Edits outlive a look at History or at another request.
const edits = new Map();

addEventListener("beforeunload", (event) => {
  if ([...edits.values()].some((parts) => parts.size)) event.preventDefault();
});

/** Emits `edit` at each change. */
export class Draft extends EventTarget {
  /** What the contract says of each field. */
  guide = null;
  #problems = {};
  #watchers = new Map();
  #parts;

  constructor(item, saved) {
    super();
    if (!edits.has(item)) edits.set(item, new Map());
    this.#parts = edits.get(item);
    this.item = item;
    this.saved = saved;
  }

  get isEdited() {
    return this.#parts.size > 0;
  }

  has(part) {
    return this.#parts.has(part);
  }

  get(part) {
    return this.has(part) ? this.#parts.get(part).value : this.savedValue(part);
  }

  savedValue(part) {
    const [group, key] = split(part);
    const value = key ? this.saved[group][key] : this.saved[group];
    // A text area knows only one line ending.
    return group === "files" ? (value ?? "").replaceAll("\r\n", "\n") : value;
  }

  set(part, value) {
    // The stamp is from when the edit began, so that a save sees any change made since.
    const { stamp } = this.#parts.get(part) ?? { stamp: this.saved.stamps[part] ?? null };
    if (JSON.stringify(value) === JSON.stringify(this.savedValue(part))) this.#parts.delete(part);
    else this.#parts.set(part, { value, stamp });
    this.dispatchEvent(new Event("edit"));
  }

  /** Drops the edit, and returns a function that brings it back. */
  reset() {
    const dropped = [...this.#parts];
    this.#parts.clear();
    return () => dropped.forEach(([part, held]) => this.#parts.set(part, held));
  }

  /** The edit is saved, but for what was typed while the save was under way. */
  settle(edit, saved) {
    this.saved = saved;
    for (const [part, held] of this.#parts) {
      const [group, key] = split(part);
      const written = key ? edit[group][key] : edit[group];
      if (held.value === written) this.#parts.delete(part);
      else if (written !== undefined) held.stamp = saved.stamps[part] ?? null;
    }
  }

  edit() {
    const edit = { fields: {}, files: {} };
    for (const [part, { value }] of this.#parts) {
      const [group, key] = split(part);
      if (key) edit[group][key] = value;
      else edit[group] = value;
    }
    return edit;
  }

  stamps() {
    return Object.fromEntries([...this.#parts].map(([part, { stamp }]) => [part, stamp]));
  }

  /** `mark` gets the problems of every part, now and after each check. It has one `owner`. */
  watch(owner, mark) {
    this.#watchers.set(owner, mark);
    mark(this.#problems);
  }

  report(problems = this.#problems) {
    this.#problems = problems;
    for (const mark of this.#watchers.values()) mark(problems);
  }
}

function split(part) {
  return part.split(/\/(.*)/s);
}
