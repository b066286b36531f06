// What the middle of the page shows while nothing is open.

import { element } from "../dom.js";
import { empty } from "../parts/notices.js";
import { shortcutGuide } from "../shortcuts.js";

export async function welcomeView() {
  const advice = "Every send appears in History as it happens, from here, a terminal or an agent.";
  return empty("Open a request, or watch History", element("p", advice), shortcutGuide());
}
