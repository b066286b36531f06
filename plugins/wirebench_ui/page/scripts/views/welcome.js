// What the middle of the page shows while nothing is open.

import { element } from "../dom.js";
import { empty } from "../parts/notices.js";
import { shortcutGuide } from "../shortcuts.js";

export function welcomeView() {
  const advice = "Choose a request to edit and send it, or start with Import.";
  return empty("Nothing is open", element("p", advice), shortcutGuide());
}
