/** @typedef {[size: number, suffix: string]} Unit */

/** @type {Unit[]} */
const TIME_UNITS = [
  [1, "ns"],
  [1e3, "µs"],
  [1e6, "ms"],
  [1e9, "s"],
];

/** @type {Unit[]} */
const SIZE_UNITS = ["B", "KB", "MB", "GB", "TB"].map((suffix, step) => [1024 ** step, suffix]);

const WHOLE_NUMBERS = new Intl.NumberFormat("en-US");

/**
 * @param {number} value
 * @param {Unit[]} units
 */
function unitFor(value, units) {
  return units.findLast(([size]) => Math.abs(value) >= size) ?? units[0];
}

/**
 * @param {number} value
 * @param {Unit[]} units
 */
function rounded(value, units) {
  const [size, suffix] = unitFor(value, units);
  const number = value / size;
  const decimals = size === 1 || Math.abs(number) >= 100 ? 0 : Math.abs(number) >= 10 ? 1 : 2;
  return `${number.toFixed(decimals)} ${suffix}`;
}

/** @param {number} nanoseconds */
export function time(nanoseconds) {
  return rounded(nanoseconds, TIME_UNITS);
}

/** @param {number} nanoseconds */
export function exactTime(nanoseconds) {
  const [size, suffix] = unitFor(nanoseconds, TIME_UNITS);
  const digits = (nanoseconds / size).toFixed(Math.round(Math.log10(size)));
  return `${size === 1 ? digits : digits.replace(/\.?0+$/, "")} ${suffix}`;
}

/** @param {number} bytes */
export function size(bytes) {
  return rounded(bytes, SIZE_UNITS);
}

/** @param {number} number */
export function count(number) {
  return WHOLE_NUMBERS.format(number);
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
export function percent(part, whole) {
  return `${(whole > 0 ? (100 * part) / whole : 0).toFixed(1)}%`;
}

/** @param {string} text */
export function capitalised(text) {
  return text[0].toUpperCase() + text.slice(1);
}

/**
 * A name for one line. A kernel's namespaces are dropped, as many kernels share them.
 * @param {Name} name
 */
export function shortName({ category, text }) {
  const start = text.length > 300 ? `${text.slice(0, 300)}…` : text;
  if (category !== "kernel") return start;
  return start.replace(/^void |(?:\(anonymous namespace\)|\b\w+)::/g, "");
}
