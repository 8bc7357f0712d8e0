// The first rows of the table of call sites, where they are seen without scrolling far.

import { colourOfPart } from "page/colours.js";
import { button, byId, html, swatch } from "page/dom.js";
import { counted, time } from "page/format.js";
import { positionOf, siteOf } from "page/frames.js";
import { recordOf } from "page/sections.js";

const SHOWN = 5;
const PARTS = [
  { key: "kernel_ns", label: "Kernels", colour: colourOfPart("kernels") },
  { key: "copy_ns", label: "Copies", colour: colourOfPart("copies") },
  { key: "idle_ns", label: "GPU idle", colour: colourOfPart("idle") },
];

/** @typedef {{findInGraph: (query: string, weight: string) => void, showTable: (key: string) => void}} Actions */

/**
 * @param {Record<string, Cell["value"]>} row
 * @param {number} largest total
 * @param {Actions} actions
 */
function siteItem(row, largest, { findInGraph }) {
  const code = /** @type {Code} */ (row);
  const [total, idle] = [Number(row.total_ns), Number(row.idle_ns)];
  const parts = PARTS.map(({ key, label, colour }) =>
    html("span", {
      title: `${label}: ${time(Number(row[key]))}`,
      style: `width: ${(100 * Number(row[key])) / largest}%; background: ${colour}`,
    }),
  );
  const query = code.line
    ? `${positionOf(code)} ${code.source ?? code.function ?? ""}`
    : (code.function ?? "");
  const find = () => findInGraph(query, 2 * idle > total ? "idle" : "gpu");
  const bar = html("span", { class: "bar" }, ...parts);
  return html(
    "li",
    {},
    button({ class: "line" }, find, siteOf(code), bar, html("span", {}, time(total))),
  );
}

/**
 * @param {Process} process
 * @param {Actions} actions
 */
export function showTopSites({ sections }, actions) {
  const section = sections.find(({ key }) => key === "call_sites");
  const rows = (section?.rows ?? [])
    .slice(0, SHOWN)
    .map((row) => recordOf(/** @type {Section} */ (section), row))
    .filter((row) => row.total_ns);
  byId("sites").hidden = rows.length === 0;
  if (!section || rows.length === 0) return;
  const all = `Table of ${counted(section.rows.length, "call site")}`;
  byId("sites-legend").replaceChildren(
    ...PARTS.map(({ label, colour }) =>
      html("span", { class: "faint" }, swatch(colour), ` ${label}`),
    ),
    button({ id: "all-sites" }, () => actions.showTable(section.key), all),
  );
  const largest = Number(rows[0].total_ns);
  byId("top-sites").replaceChildren(...rows.map((row) => siteItem(row, largest, actions)));
}
