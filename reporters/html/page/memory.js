// The headings, legends and tooltips around the charts of memory, which are above the lanes.

import { hideTooltip, placeTooltip } from "page/details.js";
import { button, byId, html, swatch } from "page/dom.js";
import { capitalised, size, time } from "page/format.js";
import { siteOf } from "page/frames.js";
import { handlePanAndZoom } from "page/gestures.js";
import { coloursOf, layersOf, MemoryChart, refusalText } from "page/memory_chart.js";
import { HIT_TOLERANCE } from "page/timeline.js";

/** @typedef {import("page/timeline.js").Timeline} Timeline */

/** @param {Area} area */
export function ranOut(area) {
  return area.refusals.length > 0;
}

/**
 * What the timeline must reach, though no lane may have an event there.
 * @param {Process[]} processes
 */
export function memoryTimes(processes) {
  return processes
    .flatMap(({ memory }) => memory)
    .flatMap(({ points, refusals }) => [...points.slice(0, 1), ...points.slice(-1), ...refusals])
    .map((one) => one.time);
}

/**
 * A colour and a name for each layer.
 * @param {Area} area
 */
function legendOf(area) {
  const names = [...area.sites.map(siteOf), "All other sites", "Cached but unused"];
  return coloursOf(area, "var(--line)").map((colour, index) =>
    html("li", {}, swatch(colour), names[index]),
  );
}

/**
 * @param {MemoryChart} chart
 * @param {PointerEvent} pointer
 */
function showValues(chart, pointer) {
  const { area, view } = chart;
  const x = Math.floor(pointer.offsetX);
  if (x < view.gutter || x >= view.width) return hideTooltip();
  const point = chart.pointAt(x);
  const legend = legendOf(area);
  const layers = (point ? layersOf(point) : []).flatMap((bytes, index) => {
    legend[index].append(html("b", {}, size(bytes)));
    return bytes > 0 ? legend[index] : [];
  });
  const refusals = area.refusals
    .filter((refusal) => Math.abs(view.xOf(refusal.time) - x) <= HIT_TOLERANCE)
    .slice(-3)
    .map((refusal) => html("li", { class: "bad" }, refusalText(refusal)));
  placeTooltip(
    pointer,
    `${size(point?.in_use ?? 0)} in use at ${time(Math.max(view.timeAt(x), 0))}`,
    html("ul", { class: "layers" }, ...refusals, ...layers.reverse()),
  );
}

/** @param {Area} area */
function captionOf({ peak, capacity, outside = 0 }) {
  const rest = `, with ${size(outside)} more for the context and other processes`;
  return `peak ${size(peak)}${capacity ? ` of ${size(capacity)}${rest}` : ""}`;
}

/**
 * Pinned and managed memory start closed, unless they ran out or come first.
 * @param {MemoryChart} chart
 * @param {boolean} isFirst
 * @param {Timeline} timeline
 * @param {(weight: string) => void} showGraph
 */
function panelOf(chart, isFirst, timeline, showGraph) {
  const { area, canvas, view } = chart;
  const legend = legendOf(area).filter((_, index) =>
    area.points.some((point) => layersOf(point)[index] > 0),
  );
  const goToPeak = () => view.pan(area.peak_time - view.start - view.length / 2);
  const buttons = html(
    "div",
    { class: "buttons" },
    button({ class: "to-peak" }, goToPeak, "Go to the peak"),
    button({ class: "to-graph" }, () => showGraph(area.weight), "Flame graph of the peak"),
  );
  const panel = html(
    "details",
    {},
    html("summary", {}, `${capitalised(area.name)} `, html("small", {}, captionOf(area))),
    canvas,
    html("footer", {}, html("ul", { class: "layers" }, ...legend), area.peak > 0 ? buttons : null),
  );
  panel.open = area.is_gpu || isFirst || ranOut(area);
  panel.addEventListener("toggle", () => timeline.repaint());
  handlePanAndZoom(canvas, timeline, (pointer) => showValues(chart, pointer));
  return panel;
}

/**
 * @param {Process} process
 * @param {Timeline} timeline
 * @param {(weight: string) => void} showGraph
 */
export function showMemory({ memory }, timeline, showGraph) {
  timeline.charts = memory.map((area) => new MemoryChart(area, timeline.view));
  byId("memory").replaceChildren(
    ...timeline.charts.map((chart, index) => panelOf(chart, index === 0, timeline, showGraph)),
  );
  timeline.repaint();
}
