// The card about the main loop's steps.

import { colourOfPart } from "page/colours.js";
import { button, byId, captioned, factList, html } from "page/dom.js";
import { capitalised, count, counted, percent, time } from "page/format.js";
import { bar, barChart } from "page/histogram.js";

/** So that a few steps do not become broad blocks. */
const MIN_SLOTS = 60;

/** @param {Span} span */
function lengthOf({ start, end }) {
  return end - start;
}

/**
 * @param {Steps} steps
 * @param {StepSpans} spans
 * @param {(span: Span) => void} goTo
 */
function chart(steps, { bars, steps_in_bar }, goTo) {
  const tallest = Math.max(...bars.map(lengthOf), 1);
  const shapes = bars.map((span, x) => {
    const height = lengthOf(span) / tallest;
    const fill = colourOfPart(lengthOf(span) > 1.25 * steps.median_ns ? "copies" : "kernels");
    const shape = bar(x, height, time(lengthOf(span)), { style: `fill: ${fill}` });
    shape.addEventListener("click", () => goTo(span));
    return shape;
  });
  const slots = Math.max(bars.length, MIN_SLOTS);
  const covered = bars.length * steps_in_bar;
  const each = steps_in_bar > 1 ? `The slowest of each ${count(steps_in_bar)} steps` : "Each step";
  const part = covered < steps.count ? ` among the first ${count(covered)}` : "";
  const labels = [`${each}${part}. Click one to see it`, `up to ${time(tallest)}`];
  return captioned(barChart(shapes, slots, "The time of each step"), labels);
}

/** @param {Steps} steps */
function facts(steps) {
  /** @param {number} part */
  const share = (part) => `${time(part)} · ${percent(part, steps.mean_ns)}`;
  const kinds = Object.entries(steps.kernel_ns_by_kind)
    .filter(([, spent]) => spent > 0)
    .sort(([, left], [, right]) => right - left)
    .map(([kind, spent]) => [`${capitalised(kind)} kernels`, time(spent)]);
  return factList([
    ["Median", time(steps.median_ns)],
    ["10th to 90th percentile", `${time(steps.p10_ns)} to ${time(steps.p90_ns)}`],
    ["Kernels", share(steps.kernel_ns)],
    ["Copies", share(steps.copy_ns)],
    ["GPU idle", share(steps.idle_ns)],
    ...kinds,
  ]);
}

/**
 * @param {Process} process
 * @param {(span: Span) => void} goTo
 */
export function showSteps({ steps, step_spans: spans }, goTo) {
  byId("steps").hidden = !steps || !spans;
  if (!steps || !spans) return;
  const warmUp = steps.warm_up_count > 0 ? `, after ${count(steps.warm_up_count)} of warm-up` : "";
  byId("step-count").textContent = counted(steps.count, "step") + warmUp;
  const slow = steps.slow.map(({ number, duration_ns, set_aside, difference }, index) =>
    html(
      "li",
      {},
      button({}, () => goTo(spans.slow[index]), `Step ${count(number)}`),
      ` took ${time(duration_ns)}${set_aside ? ", and is set aside" : ""}: ${difference}`,
    ),
  );
  byId("step-body").replaceChildren(
    facts(steps),
    chart(steps, spans, goTo),
    html("ul", {}, ...slow),
  );
  byId("show-step").onclick = () => goTo(spans.typical);
}
