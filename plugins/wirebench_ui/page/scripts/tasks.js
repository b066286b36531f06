// The sends and runs that are under way, whichever tab started them.

import { call } from "./api.js";
import { changes } from "./changes.js";
import { button, element, fill } from "./dom.js";
import { counted } from "./text/wording.js";

const TICK_MS = 100;
const own = new Map();
const ended = new Map();
let reported = {};

changes.addEventListener("tasks", ({ detail }) => (reported = detail ?? reported));

function taskOf(name) {
  // The server's last report may be from before this tab's own call ended.
  const task = reported[name];
  return task?.startedMs > (ended.get(name) ?? 0) ? task : own.get(name);
}

export async function perform(name, command, input) {
  own.set(name, { startedMs: Date.now(), sends: 0 });
  changes.dispatchEvent(new CustomEvent("tasks"));
  try {
    return await call(command, input);
  } finally {
    own.delete(name);
    ended.set(name, Date.now());
    changes.dispatchEvent(new CustomEvent("tasks"));
  }
}

/** Shows a task's time and Cancel, and keeps `control` from starting it again. */
export function progress(name, doing, control, signal) {
  const clock = element("span.grow");
  // If the server has stopped, the top bar says so.
  const cancel = button("Cancel", () => call("cancel", { task: name }).catch(() => {}));
  const view = element("p.notice.progress", clock, cancel);
  function draw() {
    const task = taskOf(name);
    view.hidden = !task;
    control.disabled = Boolean(task);
    if (!task) return;
    const seconds = ((Date.now() - task.startedMs) / 1000).toFixed(1);
    fill(clock, `${doing}… ${seconds} s`, task.sends > 1 && `, ${counted(task.sends, "send")}`);
  }
  const timer = setInterval(() => (signal.aborted ? clearInterval(timer) : draw()), TICK_MS);
  changes.addEventListener("tasks", draw, { signal });
  draw();
  return view;
}
