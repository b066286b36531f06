// A list that is built as it is scrolled, so that a long one opens as fast as a short one.

const BATCH = 100;

/** Fills `parent` from an iterator of elements, a batch at a time. */
export function growing(parent, rows) {
  const observer = new IntersectionObserver((sightings) => {
    if (sightings.some((each) => each.isIntersecting)) grow();
  });
  function grow() {
    observer.disconnect();
    const batch = [];
    for (let row = rows.next(); !row.done; row = rows.next()) {
      if (batch.push(row.value) === BATCH) break;
    }
    parent.append(...batch);
    if (batch.length === BATCH) {
      // The middle row gives notice in good time, and the last one catches a jump to the end.
      observer.observe(batch[BATCH / 2]);
      observer.observe(batch.at(-1));
    }
  }
  grow();
  return parent;
}

export function* mapped(items, change) {
  for (const item of items) yield change(item);
}
