import { colourOfPart } from "page/colours.js";
import { byId, html, placeholder, svg, swatch } from "page/dom.js";
import { count, percent, size, time } from "page/format.js";

/** @param {Advice} advice */
function donut({ wall_ns, parts }) {
  let before = 0;
  const arcs = parts.map(({ key, label, time_ns }) => {
    const share = (100 * time_ns) / Math.max(wall_ns, 1);
    const arc = {
      r: 42,
      pathLength: 100,
      style: `stroke: ${colourOfPart(key)}`,
      "stroke-dasharray": `${share > 1 && share < 100 ? share - 0.5 : share} 100`,
      "stroke-dashoffset": -before,
    };
    before += share;
    return svg("circle", arc, svg("title", {}, `${label}: ${time(time_ns)}`));
  });
  return svg(
    "svg",
    {
      class: "donut",
      viewBox: "-50 -50 100 100",
      role: "img",
      "aria-label": `Wall time ${time(wall_ns)}`,
    },
    ...arcs,
    svg("text", { class: "figure", y: 2 }, time(wall_ns)),
    svg("text", { class: "caption", y: 12 }, "wall time"),
  );
}

/** @param {Advice} advice */
function legend({ wall_ns, parts }) {
  const items = parts
    .filter(({ time_ns }) => time_ns > 0)
    .map(({ key, label, time_ns, detail }) =>
      html(
        "li",
        {},
        swatch(colourOfPart(key)),
        html("span", {}, label),
        html("span", {}, time(time_ns)),
        html("span", { class: "faint" }, percent(time_ns, wall_ns)),
        detail ? html("small", {}, detail) : null,
      ),
    );
  return html("ul", { class: "legend" }, ...items);
}

/**
 * @param {string} label
 * @param {TableRow[]} rows
 * @param {"total_ns" | "bytes"} key
 */
function total(label, rows, key) {
  const calls = rows.reduce((sum, row) => sum + row.calls + (row.untimed ?? 0), 0);
  const amount = rows.reduce((sum, row) => sum + (row[key] ?? 0), 0);
  const atLeast = rows.some((row) => row.muted) ? "≥ " : "";
  const text = key === "bytes" ? size(amount) : time(amount);
  return html(
    "div",
    {},
    html("dt", { class: "faint" }, label),
    html(
      "dd",
      {},
      html("b", { class: "total" }, atLeast + count(calls)),
      html("small", {}, `${text} in all`),
    ),
  );
}

/** @param {Process} process */
export function showBreakdown({ advice, kernels, copies, api_calls }) {
  const chart =
    advice && !advice.from_counters
      ? [donut(advice), legend(advice)]
      : [placeholder("Not known for this process.")];
  byId("breakdown").replaceChildren(...chart);
  byId("totals").replaceChildren(
    total("Kernels", kernels, "total_ns"),
    total("Copies", copies, "bytes"),
    total("API calls", api_calls, "total_ns"),
  );
}
