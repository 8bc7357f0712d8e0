import { pathOf } from "page/frames.js";
import { matcher } from "page/search.js";

const MAX_STOPS = 100;

/** The frames of a flame graph that have each of some words, folded or not. */
export class FlameSearch {
  /**
   * @param {import("page/flame_tree.js").FlameTree} tree
   * @param {string} query
   */
  constructor(tree, query) {
    this.tree = tree;
    const passes = matcher(query);
    this.places = new Set(
      tree.frames.places.filter((place) =>
        passes(`${place.function} ${pathOf(place)} ${place.source ?? ""}`),
      ),
    );
    this.calls = new Set(
      tree.calls.filter(({ place, folded }) =>
        [place, ...folded].some((one) => this.places.has(one)),
      ),
    );
  }

  /** @param {Box} box */
  matches(box) {
    return [...box.parts.keys()].some((call) => this.calls.has(call));
  }

  /** That of the stacks with a match. One with several counts once. */
  time() {
    const { frame_places, frame_callers, places } = this.tree.frames;
    const hasMatch = new Uint8Array(frame_places.length);
    let sum = 0;
    for (let frame = 1; frame < hasMatch.length; frame++) {
      if (!hasMatch[frame_callers[frame]] && !this.places.has(places[frame_places[frame]]))
        continue;
      hasMatch[frame] = 1;
      sum += this.tree.times[frame];
    }
    return sum;
  }

  /** The calls whose boxes match, or may have a match below them. */
  leads() {
    const { calls, inverted } = this.tree;
    const leads = new Set(this.calls);
    for (const call of inverted ? calls : calls.toReversed()) {
      if (call.caller && leads.has(inverted ? call.caller : call)) {
        leads.add(inverted ? call : call.caller);
      }
    }
    return leads;
  }

  /** The widest of the matches that have none above them, from the widest down. */
  stops() {
    const leads = this.leads();
    const stops = [];
    const pending = [this.tree.root];
    for (let box = pending.pop(); box && stops.length < MAX_STOPS; box = pending.pop()) {
      if (this.matches(box)) {
        stops.push(box);
        continue;
      }
      for (const child of this.tree.childrenOf(box)) {
        if ([...child.parts.keys()].some((call) => leads.has(call))) pending.push(child);
      }
      pending.sort((left, right) => left.time - right.time);
    }
    return stops;
  }
}
