// Random UUIDs. Postman's `uuid` is itself the function.
const run = require("core/run");

const digit = (from, count) => (from + Math.floor(Math.random() * count)).toString(16);
const v4 = () =>
  "xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx".replace(/[xy]/g, (place) => (place === "x" ? digit(0, 16) : digit(8, 4)));

module.exports = run.partial("uuid", Object.assign(() => v4(), { v4 }));
