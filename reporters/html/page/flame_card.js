// The switches, search box and details around the flame graph's canvas.

import { colourOfFrame } from "page/colours.js";
import { hideTooltip, placeTooltip } from "page/details.js";
import { button, byId, factList, html, inputById, placeholder, swatch } from "page/dom.js";
import { FlameGraph } from "page/flame_graph.js";
import { FlameSearch } from "page/flame_search.js";
import { FlameTree, hidesFrames } from "page/flame_tree.js";
import { capitalised, percent, size, time } from "page/format.js";
import { labelOf, pathOf } from "page/frames.js";
import { isSampled } from "page/sections.js";

/** @type {[Place["kind"], string][]} */
const LEGEND = [
  ["user", "Your code"],
  ["library", "Library"],
  ["operator", "Operator"],
  ["kernel", "Kernel"],
  ["copy", "Copy"],
];

const UNITS = {
  time: { subject: "time", format: time },
  bytes: { subject: "memory", format: size },
};

/** @typedef {Pick<Graph, "label" | "unit"> & {total: number}} Weight */
/** @type {Weight} */
const NO_WEIGHT = { label: "time", unit: "time", total: 0 };

export class FlameCard {
  process = 0;
  weight = "";
  chosen = NO_WEIGHT;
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
    const hasSeveral = data.filter((graphs) => graphs.length > 0).length > 1;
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
    this.weight = weight;
    this.render();
    byId("flame").scrollIntoView();
    const [widest] = this.graph.search?.stops() ?? [];
    if (widest) this.graph.select(widest);
    this.graph.canvas.focus({ preventScroll: true });
  }

  render() {
    const shown = this.sums.checked ? this.data.flat() : this.data[this.process];
    /** @type {Map<string, Weight>} those that have any amount */
    const weights = new Map();
    for (const { weight, label, unit, stacks } of shown) {
      const total = stacks.reduce((sum, one) => sum + one.amount, weights.get(weight)?.total ?? 0);
      if (total > 0) weights.set(weight, { label, unit, total });
    }
    if (!weights.has(this.weight)) [this.weight = ""] = weights.keys();
    this.chosen = weights.get(this.weight) ?? NO_WEIGHT;
    this.showWeights(weights);

    const graphs = shown.filter(({ weight }) => weight === this.weight);
    this.showNotes(graphs.reduce((sum, { pruned }) => sum + pruned, 0));
    const times = new Float64Array(this.frames.frame_places.length);
    for (const { frame, amount } of graphs.flatMap(({ stacks }) => stacks)) times[frame] += amount;
    const shape = { folds: !this.unfolded.checked, inverted: this.inverted.checked };
    this.graph.show(new FlameTree(this.frames, times, shape));
    this.search();
  }

  /** @param {number} pruned */
  showNotes(pruned) {
    const { unit, total } = this.chosen;
    const { subject } = UNITS[unit];
    const note =
      "There are too many call stacks for one page, so the narrowest end early, in [pruned]. They " +
      `have ${percent(pruned, total)} of this graph's ${subject}.` +
      (unit === "time" ? " --export-stacks keeps them all." : "");
    byId("flame-subject").textContent = `${subject} by call stack`;
    byId("flame-notes").replaceChildren(
      ...(pruned > 0 ? [html("p", { class: "notice warning" }, note)] : []),
      ...(total > 0 ? [] : [placeholder("This process has no time with call stacks.")]),
    );
    byId("flame-body").hidden = total === 0;
  }

  /** @param {Map<string, Weight>} weights */
  showWeights(weights) {
    const buttons = [...weights].map(([key, { label, unit, total }]) => {
      const id = `weight-${key}`;
      const choose = () => {
        this.weight = key;
        this.render();
        byId(id).focus();
      };
      const attributes = { id, "aria-pressed": String(key === this.weight) };
      const amount = html("small", {}, UNITS[unit].format(total));
      return button(attributes, choose, `${capitalised(label)} `, amount);
    });
    byId("weights").replaceChildren(...buttons);
  }

  /** @param {number} part */
  amountAndShare(part) {
    return `${UNITS[this.chosen.unit].format(part)} · ${percent(part, this.graph.tree.root.time)}`;
  }

  showDetails() {
    const { selected, zoomed, tree, canvas } = this.graph;
    const { place, parts } = selected;
    const facts = [[capitalised(this.chosen.label), this.amountAndShare(selected.time)]];
    const self = [...parts.keys()].reduce((sum, call) => sum + call.self, 0);
    if (!tree.inverted && self > 0 && self < selected.time)
      facts.push(["In itself", this.amountAndShare(self)]);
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
    const text = found ? `${this.amountAndShare(found)}, Enter for the next` : "0 found";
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
      placeTooltip(event, this.amountAndShare(box.time), labelOf(box.place));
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
  if (data.flat().length > 0) return new FlameCard(data, frames, merged);
  document.querySelector('nav [href="#flame"]')?.remove();
  const hint = "For a flame graph and the time of each line of your code, run with --stacks.";
  // Bursts give no flame graph, even with stacks.
  const applies = processes.some((process) => !isSampled(process));
  byId("flame").replaceWith(applies ? html("p", { id: "no-stacks", class: "faint" }, hint) : "");
  return null;
}
