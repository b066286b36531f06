// A handle that resizes a pane, by pointer or by arrow keys. The styles read `--NAME-size`.

import { element } from "../dom.js";

const STEP = 24;
const STEPS = { ArrowLeft: -STEP, ArrowUp: -STEP, ArrowRight: STEP, ArrowDown: STEP };

/** `axis` is "x" or "y". `direction` is -1 for a pane that lies after its handle. */
export function splitter(name, pane, axis, direction = 1) {
  const size = () => (axis === "x" ? pane.offsetWidth : pane.offsetHeight);
  const resize = (from, by) =>
    document.body.style.setProperty(`--${name}-size`, `${from + by * direction}px`);
  function onpointerdown(start) {
    const from = size();
    start.preventDefault();
    handle.setPointerCapture(start.pointerId);
    handle.onpointermove = (event) => resize(from, event[axis] - start[axis]);
  }
  const handle = element(`div.splitter.${axis}.of-${name}`, {
    role: "separator",
    tabindex: 0,
    "aria-label": `Resize the ${name} pane`,
    "aria-orientation": axis === "x" ? "vertical" : "horizontal",
    onpointerdown,
    onlostpointercapture: () => (handle.onpointermove = null),
    onkeydown: ({ key }) => key in STEPS && resize(size(), STEPS[key]),
  });
  return handle;
}
