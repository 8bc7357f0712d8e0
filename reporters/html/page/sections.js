// Turns a section of any shape into a table like the others, and a series into charts as well.

import { PLACE } from "page/columns.js";
import { captioned, html, svg } from "page/dom.js";
import { count, counted, size, time } from "page/format.js";

const FOUR_DIGITS = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 4 });

/** @param {number} value */
export function decimal(value) {
  return value >= 1000 ? count(Math.round(value)) : FOUR_DIGITS.format(value);
}

/** @type {Record<string, (value: number) => string>} */
const FORMATS = {
  percent: (value) => `${decimal(value)}%`,
  bytes: size,
  bytes_per_second: (value) => `${size(value)}/s`,
  level: (value) => `${decimal(value)} of 10`,
  time,
  giga: (value) => decimal(value / 1e9),
};

/** The tables of call stacks, in their order, with the titles of their tabs. */
const STACK_TABLES = new Map([
  ["call_sites", "Call sites"],
  ["other_sites", "Library call sites"],
  ["operators", "Operators"],
  ["launched_by", "Kernels by operator"],
]);

/** @param {Process} process */
export function isSampled({ sections }) {
  return sections.some(({ key }) => key === "sampled_activities");
}

/** @param {Section[]} sections */
export function inTabOrder(sections) {
  const first = [...STACK_TABLES.keys()].flatMap((key) =>
    sections.filter((one) => one.key === key),
  );
  return [...first, ...sections.filter(({ key }) => !STACK_TABLES.has(key))];
}

/**
 * A row's values by the keys of their columns.
 * @param {Section} section
 * @param {Section["rows"][number]} row
 */
export function recordOf({ keys }, { cells }) {
  return Object.fromEntries(keys.map((key, index) => [key, cells[index].value]));
}

/** @param {Cell} cell */
function cellText({ value, unit }) {
  return typeof value === "number" ? (FORMATS[unit] ?? decimal)(value) : (value ?? "–");
}

/** @param {string} text */
function wrappedIfLong(text) {
  return text.length > 24 ? html("span", { class: "wrapped" }, text) : text;
}

/**
 * One column of a series against its time, with a line for each device.
 * @param {Section} section
 * @param {number} column
 */
function chart({ rows, titles }, column) {
  const known = rows.filter(({ cells }) => typeof cells[column].value === "number");
  if (known.length === 0) return null;
  /** @param {number} index */
  const highest = (index) =>
    known
      .map(({ cells }) => cells[index])
      .reduce((a, b) => (Number(b.value) > Number(a.value) ? b : a));
  const [end, peak] = [highest(0), highest(column)];
  const steps = known.map(({ cells, place }, index) => {
    const x = Number(cells[0].value) / (Number(end.value) || 1);
    const y = 1 - Number(cells[column].value) / (Number(peak.value) || 1);
    return `${index > 0 && place === known[index - 1].place ? "L" : "M"}${x} ${y}`;
  });
  const frame = { class: "series", viewBox: "0 0 1 1", preserveAspectRatio: "none", role: "img" };
  const labels = [`${titles[column]}, from 0 to ${cellText(peak)}`, cellText(end)];
  const line = svg("path", { d: steps.join("") });
  return captioned(svg("svg", { ...frame, "aria-label": labels[0] }, line), labels);
}

/**
 * A row is named for its kernel, or else for its first cell.
 * @param {Section} section
 * @returns {import("page/columns.js").Table}
 */
export function sectionTable(section) {
  const { key, title, titles, shape, left_out } = section;
  const omission =
    left_out > 0 ? ` The page leaves out the smallest ${counted(left_out, "row")}.` : "";
  const note = section.note + omission;
  // Most lines of code have only some of the kinds of time.
  /** @param {Cell} cell */
  const isNothing = ({ value }) => value === null || (value === 0 && STACK_TABLES.has(key));
  const ofKernels = section.rows[0]?.kernel !== undefined;
  const ofSites = key.endsWith("_sites") || (section.of_memory && section.keys.includes("line"));
  let kernel = "";
  const rows = section.rows.map((row) => {
    kernel = row.kernel ?? kernel;
    const code = ofSites ? /** @type {Code} */ (recordOf(section, row)) : undefined;
    return { ...row, code, name: ofKernels ? kernel : cellText(row.cells[0]), calls: 0 };
  });
  const shown = [...titles.keys()].filter(
    (index) =>
      titles[index] &&
      (ofKernels || index > 0) &&
      rows.some(({ cells }) => !isNothing(cells[index]) && cells[index].value !== ""),
  );
  /** @type {import("page/columns.js").Column[]} */
  const columns = shown.map((index) => ({
    title: titles[index],
    key: ({ cells }) => cells?.[index].value ?? -1,
    cell: ({ cells }) =>
      cells && !isNothing(cells[index]) ? wrappedIfLong(cellText(cells[index])) : "–",
  }));
  if (new Set(rows.map(({ place }) => place)).size > 1) columns.unshift(PLACE);
  const charts = shape === "series" ? shown.map((index) => chart(section, index)) : [];
  return {
    key,
    title: STACK_TABLES.get(key) ?? title,
    category: ofKernels ? "kernel" : "range",
    nameTitle: ofKernels ? "Kernel" : titles[0],
    columns,
    rows,
    keepsOrder: shape !== "table",
    preface:
      note || charts.length > 0
        ? html("div", { class: "preface" }, html("p", { class: "faint" }, note), ...charts)
        : null,
  };
}
