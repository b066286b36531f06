// The views that an address can name.

export { comparisonView } from "./comparison.js";
export { entryView } from "./entry.js";
export { requestView } from "./request.js";
