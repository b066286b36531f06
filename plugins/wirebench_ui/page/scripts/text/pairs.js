// Reads lines of KEY=VALUE.

export function pairsIn(text) {
  const pair = (line) => {
    const [key, value] = line.split(/=(.*)/);
    if (value === undefined || !key.trim()) throw new Error(`Write “${line}” as KEY=VALUE.`);
    return [key.trim(), value];
  };
  return Object.fromEntries(text.split("\n").filter((line) => line.trim()).map(pair));
}
