// Where in the program a selected event came from: its call stack and its NVTX ranges.

import { html } from "page/dom.js";
import { detailsOf, firstAtLeast, isOnGpu, nameOf, spanOf } from "page/events.js";
import { count } from "page/format.js";
import { foldsInto, labelOf, pathOf, placesOf, positionOf, siteOf } from "page/frames.js";

/**
 * The ranges of these lanes that were open throughout a call, from the outermost.
 * @param {Run} run
 * @param {Lane[]} lanes
 * @param {Span} call
 */
function rangesAround(run, lanes, { start, end }) {
  return lanes
    .flatMap(({ rows }) => rows)
    .map((row) => ({ row, index: firstAtLeast(row.ends, end) }))
    .filter(({ row, index }) => row.starts[index] <= start && row.counts[index] === 1)
    .filter((slice) => nameOf(run, slice).category === "range")
    .sort((left, right) => spanOf(left).start - spanOf(right).start)
    .map((slice) => nameOf(run, slice).text);
}

/**
 * @param {Run} run
 * @param {Slice} call
 * @returns {string[][]} labels with their texts
 */
function rangeFacts(run, call) {
  const { group, thread, name } = call.row.lane;
  if (thread === null) return [];
  const own = group.lanes.filter((lane) => lane.thread === thread);
  // PyTorch makes the calls of the backward pass on a thread of its own, while their caller waits.
  const others = name.startsWith("pt_autograd")
    ? group.lanes.filter((lane) => !own.includes(lane))
    : [];
  return [
    ["NVTX ranges", rangesAround(run, own, spanOf(call)).join(" › ")],
    ["NVTX ranges of other threads", rangesAround(run, others, spanOf(call)).join(" › ")],
  ].filter(([, text]) => text !== "");
}

/** @param {Place} place */
function frameItem(place) {
  if (place.kind === "user") {
    const within = place.source ? html("span", { class: "faint" }, ` in ${place.function}`) : null;
    return html("li", {}, siteOf(place), within);
  }
  const position = place.kind === "library" ? positionOf(place) : "";
  return html(
    "li",
    { class: "code", title: pathOf(place) },
    labelOf(place),
    position ? html("span", { class: "faint" }, ` ${position}`) : null,
  );
}

/**
 * @param {string} title
 * @param {Place[]} places from the outermost
 * @param {boolean} isOpen
 */
function stackList(title, places, isOpen) {
  const list = html("ol", { class: "stack" }, ...places.map(frameItem).reverse());
  const node = html("details", {}, html("summary", { class: "faint" }, title), list);
  node.open = isOpen;
  return node;
}

/** @param {Place[]} places from the outermost */
function stackOf(places) {
  const site = places.findLast(({ kind }) => kind === "user");
  /** @type {Place[]} */
  const shown = [];
  // Without a line of the user's, the library's frames are all there is to go by.
  for (const place of places) {
    const last = shown.at(-1);
    if (!site || (last ? !foldsInto(place, last) : place.kind !== "library")) shown.push(place);
  }
  const whole = `All ${count(places.length)} frames`;
  return html(
    "div",
    { id: "origin" },
    site ? html("p", { class: "own-line" }, siteOf(site)) : null,
    stackList("Call stack, innermost first", shown, true),
    shown.length < places.length ? stackList(whole, places, false) : null,
  );
}

/**
 * @param {Run} run
 * @param {Slice} slice
 * @param {Slice[]} linked
 * @returns {{facts: string[][], stack: HTMLElement | null}}
 */
export function originOf(run, slice, linked) {
  const call = isOnGpu(slice.row) ? linked[0] : slice;
  const isCall =
    call?.row.counts[call.index] === 1 && ["call", "launch"].includes(nameOf(run, call).category);
  const facts = isCall ? rangeFacts(run, call) : [];
  // GPU work has its own, which in a graph goes on to its capture.
  const stack = detailsOf(run, slice).stack ?? (isCall ? detailsOf(run, call).stack : undefined);
  return { facts, stack: stack === undefined ? null : stackOf(placesOf(run.frames, stack)) };
}
