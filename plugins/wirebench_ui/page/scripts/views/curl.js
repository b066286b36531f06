// Shows a request as a curl command, and copies it.

import { call } from "../api.js";
import { element } from "../dom.js";
import { confirm } from "../parts/dialogs.js";
import { failed, notes, toast } from "../parts/notices.js";

export function showCurl(command, input) {
  call(command, input).then(offer, failed);
}

function offer({ command, variables, notes: remarks = [] }) {
  const unset = variables.length > 0 && notes([`Set ${variables.join(", ")} first.`]);
  confirm({
    title: "As a curl command",
    content: [element("pre.command", command), unset, notes(remarks)],
    label: "Copy",
    action: () => navigator.clipboard.writeText(command).then(() => toast("Copied the command.")),
  });
}
