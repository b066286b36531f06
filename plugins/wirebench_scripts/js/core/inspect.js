// Values as text, for messages and the log.

/** Such as `array`, `null`, `date` or `regexp`. */
exports.typeOf = (value) => Object.prototype.toString.call(value).slice(8, -1).toLowerCase();

exports.inspect = (value) => {
  if (typeof value === "function") return "[Function]";
  if (value === null || typeof value !== "object") {
    return typeof value === "string" ? `'${value}'` : String(value);
  }
  if (value instanceof RegExp || value instanceof Error) return String(value);
  try {
    return JSON.stringify(value instanceof Set || value instanceof Map ? [...value] : value);
  } catch {
    return `[${exports.typeOf(value)}]`;
  }
};
