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
 * @param {MemoryChart} chart
 * @param {string} owner
 * @param {Timeline} timeline
 * @param {(weight: string) => void} showGraph
 */
function panelOf(chart, owner, timeline, showGraph) {
  const { area, canvas, view } = chart;
  const legend = legendOf(area).filter((_, index) =>
    area.points.some((point) => layersOf(point)[index] > 0),
  );
  const goToPeak = () => {
    const half = Math.min(view.length, (view.bounds.end - view.bounds.start) / 10) / 2;
    view.show({ start: area.peak_time - half, end: area.peak_time + half });
  };
  const buttons = html(
    "div",
    { class: "buttons" },
    button({ class: "to-peak" }, goToPeak, "Go to the peak"),
    button({ class: "to-graph" }, () => showGraph(area.weight), "Flame graph of the peak"),
  );
  const panel = html(
    "details",
    {},
    html("summary", {}, `${capitalised(area.name)}${owner} `, html("small", {}, captionOf(area))),
    canvas,
    html("footer", {}, html("ul", { class: "layers" }, ...legend), area.peak > 0 ? buttons : null),
  );
  panel.addEventListener("toggle", () => timeline.repaint());
  handlePanAndZoom(canvas, timeline, (pointer) => showValues(chart, pointer));
  return panel;
}

/**
 * Pinned and managed memory start closed, unless they ran out or come first.
 * @param {Area[]} areas of one process
 * @param {string} owner for the headings, after each area's name
 * @param {Timeline} timeline
 * @param {(weight: string) => void} showGraph
 */
export function showMemory(areas, owner, timeline, showGraph) {
  timeline.charts = areas.map((area) => new MemoryChart(area, timeline.view));
  const panels = timeline.charts.map((chart, index) => {
    const panel = panelOf(chart, owner, timeline, showGraph);
    panel.open = chart.area.is_gpu || index === 0 || ranOut(chart.area);
    return panel;
  });
  byId("memory").replaceChildren(...panels);
  timeline.repaint();
}
