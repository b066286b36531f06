// The views that an address can name, and the dialogs that the frame opens.

export { comparisonView } from "./comparison.js";
export { entryView } from "./entry.js";
export { requestView } from "./request.js";
export { runView } from "./run.js";
export { offerEnvironments } from "./environment-form.js";
export { offerToCreate } from "./filing.js";
export { offerToImport } from "./importing.js";
