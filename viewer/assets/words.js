// Numbers as people read them, in the terminal's manner.

const grouping = new Intl.NumberFormat("en-US");

/** @param {number} number */
export function count(number) {
  return grouping.format(number);
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * @param {number} value
 * @param {string[]} units Each a thousand of the one before.
 */
function scaled(value, units) {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  return `${unit ? Number(value.toPrecision(3)) : Math.round(value)} ${units[unit]}`;
}

/** @param {number} bytes */
export function size(bytes) {
  return scaled(bytes, ["B", "kB", "MB", "GB", "TB"]);
}

/** @param {number} nanoseconds */
export function time(nanoseconds) {
  return scaled(nanoseconds, ["ns", "µs", "ms", "s"]);
}

/** @param {number[] | null} sizes */
export function dimensions(sizes) {
  return sizes?.join("×") ?? "";
}

/** @param {number} value For an axis or a cell, where a few digits do. */
export function roughly(value) {
  const magnitude = Math.abs(value);
  if (Number.isInteger(value) && magnitude < 1e7) return String(value);
  return magnitude >= 1e5 || magnitude < 1e-3 ? value.toExponential(1) : String(Number(value.toPrecision(4)));
}
