// Pairs the lines of two texts for the side-by-side view, by Myers' shortest edit script.

const MOST_EDITS = 1000;

/**
 * Yields `{left, right, same}`: the index of a line on each side, or null where a side has none.
 * Texts that are more than MOST_EDITS apart are paired line by line.
 */
export function* aligned(left, right) {
  let [x, y] = [0, 0];
  const end = { x: left.length, y: right.length, length: 0 };
  for (const run of [...commonRuns(left, right), end]) {
    while (x < run.x || y < run.y) {
      const pair = { left: x < run.x ? x++ : null, right: y < run.y ? y++ : null };
      yield { ...pair, same: left[pair.left] === right[pair.right] };
    }
    while (x < run.x + run.length) yield { left: x++, right: y++, same: true };
  }
}

/** The runs of equal lines, in order. Each path through the edit graph is a list of its runs. */
function commonRuns(left, right) {
  const furthest = new Map([[1, { x: 0, y: -1, length: 0 }]]);
  const reach = (run) => (run ? run.x + run.length : -1);
  for (let edits = 0; edits <= MOST_EDITS; edits += 1) {
    for (let diagonal = -edits; diagonal <= edits; diagonal += 2) {
      const [removal, addition] = [furthest.get(diagonal - 1), furthest.get(diagonal + 1)];
      const adds = reach(removal) < reach(addition);
      const x = adds ? reach(addition) : reach(removal) + 1;
      const y = x - diagonal;
      let length = 0;
      while (x + length < left.length && left[x + length] === right[y + length]) length += 1;
      const previous = adds ? addition : removal;
      const run = { x, y, length, before: previous.length ? previous : previous.before };
      if (x + length >= left.length && y + length >= right.length) return unwound(run);
      furthest.set(diagonal, run);
    }
  }
  return [];
}

function unwound(last) {
  const runs = [];
  for (let run = last; run; run = run.before) {
    if (run.length) runs.push(run);
  }
  return runs.reverse();
}
