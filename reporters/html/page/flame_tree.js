// The boxes of a flame graph, from what flame_graphs.cpp writes.
//
// The stacks are first merged into a tree of calls. Inverted, that tree would have a node for each
// frame of each stack, so boxes get their children only when they are asked for.

import { foldsInto, libraryOf } from "page/frames.js";

/**
 * @param {Place} place
 * @param {Call | null} caller
 * @returns {Call}
 */
function newCall(place, caller) {
  return { place, caller, callees: new Map(), folded: new Set(), self: 0, total: 0 };
}

/**
 * With `folds`, most library frames become part of the call above them.
 * @param {FrameData} frames
 * @param {Float64Array} times by stack
 * @param {boolean} folds
 * @returns {Call[]} the root first, and each after its caller
 */
function mergeCalls({ places, frame_places, frame_callers }, times, folds) {
  const totals = times.slice();
  for (let frame = totals.length - 1; frame > 0; frame--) {
    totals[frame_callers[frame]] += totals[frame];
  }
  const root = { ...newCall({ kind: "library", function: "All" }, null), total: totals[0] };
  const calls = [root];
  const aboveOthers = new Set(calls);
  /** @type {Call[]} */
  const byFrame = new Array(totals.length).fill(root);
  for (let frame = 1; frame < totals.length; frame++) {
    if (totals[frame] === 0) continue;
    const place = places[frame_places[frame]];
    const caller = byFrame[frame_callers[frame]];
    // A thread's first functions say nothing, so above all other frames a library has its own name.
    const isAbove = folds && place.kind === "library" && aboveOthers.has(caller);
    const named = isAbove ? { kind: place.kind, function: libraryOf(place) } : place;
    const isFolded = isAbove
      ? named.function === caller.place.function
      : folds && caller !== root && foldsInto(place, caller.place);
    let call = caller;
    if (!isFolded) {
      const key = keyOf(named, folds);
      call = caller.callees.get(key) ?? newCall(named, caller);
      if (call.total === 0) calls.push(call);
      if (isAbove || (place.kind === "note" && aboveOthers.has(caller))) aboveOthers.add(call);
      caller.callees.set(key, call);
      call.total += totals[frame];
    }
    if (place !== call.place) call.folded.add(place);
    call.self += times[frame];
    byFrame[frame] = call;
  }
  return calls;
}

/**
 * Siblings with one key are one box. Only the user's lines are worth a box each, unless every frame
 * is asked for.
 * @param {Place} place
 * @param {boolean} folds
 */
function keyOf(place, folds) {
  const isByFunction = place.kind === "operator" || (folds && place.kind === "library");
  return isByFunction ? `${place.kind} ${place.function}` : place;
}

export class FlameTree {
  /**
   * @param {FrameData} frames
   * @param {Float64Array} times by stack
   * @param {{folds: boolean, inverted: boolean}} shape
   */
  constructor(frames, times, { folds, inverted }) {
    this.frames = frames;
    this.times = times;
    this.folds = folds;
    this.inverted = inverted;
    this.calls = mergeCalls(frames, times, folds);
    const [call] = this.calls;
    /** @type {Box} */
    this.root = { place: call.place, time: call.total, parent: null, depth: 0, parts: new Map() };
  }

  /**
   * The calls that the box's children stand for, each with its time in the box.
   * @param {Box} box
   * @returns {[Call, number][]}
   */
  below(box) {
    const [root] = this.calls;
    if (!this.inverted) {
      const [call = root] = box.parts.keys();
      return [...call.callees.values()].map((callee) => [callee, callee.total]);
    }
    if (box === this.root) {
      return this.calls.filter(({ self }) => self > 0).map((call) => [call, call.self]);
    }
    /** @type {[Call, number][]} */
    const callers = [];
    for (const [{ caller }, time] of box.parts) {
      if (caller && caller !== root) callers.push([caller, time]);
    }
    return callers;
  }

  /**
   * The widest first.
   * @param {Box} box
   */
  childrenOf(box) {
    if (box.children) return box.children;
    /** @type {Map<Place | string, Box>} */
    const byKey = new Map();
    for (const [call, time] of this.below(box)) {
      const { place } = call;
      const key = keyOf(place, this.folds);
      const child = byKey.get(key) ?? {
        place,
        time: 0,
        parent: box,
        depth: box.depth + 1,
        parts: new Map(),
      };
      byKey.set(key, child);
      child.time += time;
      child.parts.set(call, (child.parts.get(call) ?? 0) + time);
    }
    box.children = [...byKey.values()].sort((left, right) => right.time - left.time);
    return box.children;
  }
}

/**
 * Whether the box stands for library frames besides the one that it is named for.
 * @param {Box} box
 */
export function hidesFrames({ place, parts }) {
  return place.kind === "library" && [...parts.keys()].some(({ folded }) => folded.size > 0);
}
