// Small labels that lists and headings share.

import { element } from "../dom.js";

export function methodBadge(method) {
  const name = method.toUpperCase();
  return element("span.method", { "data-method": name }, name);
}

/** `tone` is "good", "bad" or "plain". */
export function pill(tone, text) {
  return element(`span.pill.${tone}`, text);
}

export function statusPill({ status, statusText = "", ok, error }) {
  const text = status === undefined ? `No response: ${error.code}` : `${status} ${statusText}`;
  return pill(ok ? "good" : "bad", text.trim());
}

export function originBadge({ tags: [origin] }) {
  return element("span.origin", { "data-origin": origin, title: `Sent from ${origin}` }, origin);
}
