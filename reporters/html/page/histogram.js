import { captioned, svg } from "page/dom.js";
import { count, exactTime, time } from "page/format.js";

/** So that the few bins of a narrow spread do not become broad blocks. */
const MIN_SLOTS = 12;

/**
 * @param {number} x in slots
 * @param {number} height from 0 to 1
 * @param {string} title
 * @param {Record<string, string>} attributes
 */
export function bar(x, height, title, attributes = {}) {
  return svg(
    "g",
    {},
    svg("title", {}, title),
    svg("rect", { x, width: 1, height: 1 }),
    svg("path", { d: `M${x + 0.1} 1v${-height}h0.8V1z`, ...attributes }),
  );
}

/**
 * @param {Element[]} bars
 * @param {number} slots
 * @param {string} label
 */
export function barChart(bars, slots, label) {
  const frame = { class: "histogram", viewBox: `0 0 ${slots} 1`, preserveAspectRatio: "none" };
  return svg("svg", { ...frame, role: "img", "aria-label": label }, ...bars);
}

/** @param {Bin[]} bins */
export function histogram(bins) {
  const tallest = Math.max(...bins.map(([, , calls]) => calls));
  const slots = Math.max(bins.length, MIN_SLOTS);
  const bars = bins.map(([min, max, calls], index) => {
    const x = index + (slots - bins.length) / 2;
    // A lone outlier must still show.
    const height = calls > 0 ? Math.max(calls / tallest, 0.06) : 0;
    return bar(x, height, `${exactTime(min)} to ${exactTime(max)}: ${count(calls)}`);
  });
  return barChart(bars, slots, "Histogram of durations");
}

/** @param {Bin[]} bins at least one */
export function labelledHistogram(bins) {
  const labels = [time(bins[0][0]), "duration, on a log scale", time(bins[bins.length - 1][1])];
  return captioned(histogram(bins), labels);
}
