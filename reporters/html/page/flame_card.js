// The switches, search box and details around the flame graph's canvas.

import { colourOfFrame } from "page/colours.js";
import { hideTooltip, placeTooltip } from "page/details.js";
import { button, byId, factList, html, inputById, placeholder, swatch } from "page/dom.js";
import { FlameGraph } from "page/flame_graph.js";
import { FlameSearch } from "page/flame_search.js";
import { FlameTree, hidesFrames } from "page/flame_tree.js";
import { capitalised, percent, time } from "page/format.js";
import { labelOf, pathOf } from "page/frames.js";

/** @type {[Place["kind"], string][]} */
const LEGEND = [
  ["user", "Your code"],
  ["library", "Library"],
  ["operator", "Operator"],
  ["kernel", "Kernel"],
  ["copy", "Copy"],
];

export class FlameCard {
  process = 0;
  weight = 0;
  input = inputById("flame-find");
  sums = inputById("flame-sum");
  inverted = inputById("flame-inverted");
  unfolded = inputById("flame-libraries");

  /**
   * @param {FlameData} data in which some process has stacks
   * @param {FrameData} frames
   * @param {boolean} merged
   */
  constructor(data, frames, merged) {
    this.data = data;
    this.frames = frames;
    const hasSeveral = data.processes.filter(Boolean).length > 1;
    this.sums.checked = hasSeveral && merged;
    this.sums.parentElement?.toggleAttribute("hidden", !hasSeveral);
    // Folded, a program that is all installed code would show next to nothing.
    this.unfolded.checked = !frames.places.some(({ kind }) => kind === "user");
    const empty = new FlameTree(frames, new Float64Array(1), { folds: false, inverted: false });
    this.graph = new FlameGraph(empty, () => this.showDetails());
    byId("flame-keys").prepend(
      ...LEGEND.filter(([kind]) => frames.places.some((place) => place.kind === kind)).map(
        ([kind, label]) => html("li", {}, swatch(colourOfFrame(kind)), ` ${label}`),
      ),
    );
    for (const box of [this.sums, this.inverted, this.unfolded]) {
      box.addEventListener("change", () => this.render());
    }
    this.handleSearch();
    this.handleGestures();
  }

  /** @param {number} process */
  show(process) {
    this.process = process;
    this.render();
  }

  /**
   * Goes to the graph of the chosen process, with these words searched for.
   * @param {string} query
   * @param {string} weight a key
   */
  find(query, weight) {
    this.input.value = query;
    this.sums.checked = false;
    this.weight = this.data.weights.findIndex(({ key }) => key === weight);
    this.render();
    byId("flame").scrollIntoView();
    const [widest] = this.graph.search?.stops() ?? [];
    if (widest) this.graph.select(widest);
    this.graph.canvas.focus({ preventScroll: true });
  }

  render() {
    const { processes, weights } = this.data;
    const shown = (this.sums.checked ? processes : [processes[this.process]]).flatMap(
      (one) => one ?? [],
    );
    const stacks = shown.flatMap((process) => process.stacks);
    const totals = weights.map((_, at) =>
      stacks.reduce((sum, { times_ns }) => sum + times_ns[at], 0),
    );
    if (!totals[this.weight]) this.weight = Math.max(totals.findIndex(Boolean), 0);
    this.showWeights(totals);

    const total = totals[this.weight];
    const pruned = shown.reduce((sum, { pruned_ns }) => sum + pruned_ns[this.weight], 0);
    const note =
      "There are too many call stacks for one page, so the narrowest end early, in [pruned]. They " +
      `have ${percent(pruned, total)} of this graph's time. --export-stacks keeps them all.`;
    byId("flame-notes").replaceChildren(
      ...(pruned > 0 ? [html("p", { class: "notice warning" }, note)] : []),
      ...(total > 0 ? [] : [placeholder("This process has no time with call stacks.")]),
    );
    byId("flame-body").hidden = total === 0;

    const times = new Float64Array(this.frames.frame_places.length);
    for (const { frame, times_ns } of stacks) times[frame] += times_ns[this.weight];
    const shape = { folds: !this.unfolded.checked, inverted: this.inverted.checked };
    this.graph.show(new FlameTree(this.frames, times, shape));
    this.search();
  }

  /** @param {number[]} totals */
  showWeights(totals) {
    const buttons = this.data.weights.flatMap(({ key, label }, index) => {
      const id = `weight-${key}`;
      const choose = () => {
        this.weight = index;
        this.render();
        byId(id).focus();
      };
      const attributes = { id, "aria-pressed": String(index === this.weight) };
      const total = html("small", {}, time(totals[index]));
      return totals[index] > 0 ? button(attributes, choose, `${capitalised(label)} `, total) : [];
    });
    byId("weights").replaceChildren(...buttons);
  }

  /** @param {number} part */
  timeAndShare(part) {
    return `${time(part)} · ${percent(part, this.graph.tree.root.time)}`;
  }

  showDetails() {
    const { selected, zoomed, tree, canvas } = this.graph;
    const { place, parts } = selected;
    const facts = [
      [capitalised(this.data.weights[this.weight].label), this.timeAndShare(selected.time)],
    ];
    const self = [...parts.keys()].reduce((sum, call) => sum + call.self, 0);
    if (!tree.inverted && self > 0 && self < selected.time)
      facts.push(["In itself", this.timeAndShare(self)]);
    if (place.source) facts.push(["Function", place.function]);
    if (pathOf(place) && place.kind !== "operator")
      facts.push([place.line ? "Line" : "Library", pathOf(place)]);
    if (hidesFrames(selected)) facts.push(["Folded", "with the library frames that it calls"]);
    const name = place.source ?? (place.function || labelOf(place));
    // The button that is about to be replaced may have the focus.
    if (byId("flame-details").contains(document.activeElement))
      canvas.focus({ preventScroll: true });
    const reset = button({ id: "flame-reset" }, () => this.graph.zoom(tree.root), "Whole graph");
    byId("flame-details").replaceChildren(
      html("div", { class: "name code" }, swatch(colourOfFrame(place.kind)), name),
      html("div", { class: "buttons" }, zoomed.parent ? reset : null),
      factList(facts),
    );
  }

  search() {
    const { graph } = this;
    const query = this.input.value.trim();
    graph.search = query ? new FlameSearch(graph.tree, query) : null;
    const found = graph.search?.time();
    const text = found ? `${this.timeAndShare(found)}, Enter for the next` : "0 found";
    byId("flame-found").textContent = found === undefined ? "" : text;
    graph.paint();
  }

  handleSearch() {
    const { graph, input } = this;
    input.addEventListener("input", () => this.search());
    input.addEventListener("keydown", ({ key, shiftKey }) => {
      if (key !== "Enter" || !graph.search) return;
      const stops = graph.search.stops();
      const at = stops.indexOf(graph.zoomed);
      const next = stops.at(shiftKey ? Math.max(at, 0) - 1 : (at + 1) % stops.length);
      if (next) graph.zoom(next);
    });
  }

  handleGestures() {
    const { graph } = this;
    const { canvas } = graph;
    canvas.addEventListener("pointermove", (event) => {
      const box = graph.under(event);
      canvas.style.cursor = box ? "pointer" : "";
      if (!box) return hideTooltip();
      placeTooltip(event, this.timeAndShare(box.time), labelOf(box.place));
    });
    canvas.addEventListener("pointerleave", hideTooltip);
    canvas.addEventListener("click", (event) => {
      const box = graph.under(event);
      hideTooltip();
      if (box) graph.zoom(box);
    });
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: () => graph.step(-1, 0),
      ArrowRight: () => graph.step(1, 0),
      ArrowUp: () => graph.step(0, -1),
      ArrowDown: () => graph.step(0, 1),
      Enter: () => graph.zoom(graph.selected),
      Escape: () => graph.zoom(graph.zoomed.parent ?? graph.zoomed),
      0: () => graph.zoom(graph.tree.root),
    };
    canvas.addEventListener("keydown", (event) => {
      const action = actions[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      hideTooltip();
      action();
    });
  }
}

/**
 * None if no process has stacks.
 * @param {FlameData} data
 * @param {FrameData} frames
 * @param {Summary} summary
 */
export function showFlameCard(data, frames, { merged, processes }) {
  if (data.processes.some(Boolean)) return new FlameCard(data, frames, merged);
  document.querySelector('nav [href="#flame"]')?.remove();
  const hint = "For a flame graph and the time of each line of your code, run with --stacks.";
  byId("flame").replaceWith(
    processes.length > 0 ? html("p", { id: "no-stacks", class: "faint" }, hint) : "",
  );
  return null;
}
