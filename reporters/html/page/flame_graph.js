// The flame graph's canvas: where its boxes are, which is zoomed to and which is selected.

import { fill, fitted, prepare } from "page/canvas.js";
import { colourOfFrame, INK, themeColours } from "page/colours.js";
import { byId } from "page/dom.js";
import { hidesFrames } from "page/flame_tree.js";
import { labelOf } from "page/frames.js";

/** @typedef {import("page/flame_tree.js").FlameTree} FlameTree */
/** @typedef {{box: Box, left: number, width: number}} Placed */

const ROW_HEIGHT = 20;
const MIN_WIDTH = 1;
const MIN_LABEL_WIDTH = 24;

export class FlameGraph {
  canvas = /** @type {HTMLCanvasElement} */ (byId("flame-canvas"));
  scroller = byId("flame-scroller");
  /** @type {Placed[][]} by depth */
  rows = [];
  /** @type {import("page/flame_search.js").FlameSearch | null} */
  search = null;

  /**
   * @param {FlameTree} tree
   * @param {() => void} onChange of the zoom or the selection
   */
  constructor(tree, onChange) {
    this.tree = tree;
    this.zoomed = tree.root;
    this.selected = tree.root;
    this.onChange = onChange;
    this.scroller.addEventListener("scroll", () => this.paint());
    // Arranging changes the height, which an observer's own callback must not do.
    new ResizeObserver(() => requestAnimationFrame(() => this.arrange())).observe(this.scroller);
  }

  /** @param {FlameTree} tree */
  show(tree) {
    this.tree = tree;
    this.zoom(tree.root);
  }

  /** @param {Box} box */
  zoom(box) {
    this.zoomed = box;
    this.arrange();
    this.select(box);
  }

  /** @param {Box} box */
  select(box) {
    this.selected = box;
    // One that is too narrow, or beside the zoomed box, is shown among its siblings or else alone.
    for (const wider of [box.parent ?? box, box]) {
      if (this.rows[box.depth]?.some((placed) => placed.box === box)) break;
      this.zoomed = wider;
      this.arrange();
    }
    const top = box.depth * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.scroller;
    this.scroller.scrollTop = Math.min(
      Math.max(scrollTop, top + 3 * ROW_HEIGHT - clientHeight),
      top - ROW_HEIGHT,
    );
    this.paint();
    this.onChange();
  }

  /**
   * Moves the selection to a sibling, to the parent or to the widest child.
   * @param {number} right
   * @param {number} down
   */
  step(right, down) {
    const { selected, tree } = this;
    const siblings = selected.parent ? tree.childrenOf(selected.parent) : [];
    const beside = siblings[siblings.indexOf(selected) + right];
    const next = down < 0 ? selected.parent : down > 0 ? tree.childrenOf(selected)[0] : beside;
    if (next) this.select(next);
  }

  /** The zoomed box and those above it take the whole width. */
  arrange() {
    const width = this.canvas.clientWidth;
    const scale = width / this.zoomed.time;
    this.rows = [];
    for (let box = /** @type {Box | null} */ (this.zoomed); box; box = box.parent) {
      this.rows.unshift([{ box, left: 0, width }]);
    }
    for (let depth = this.zoomed.depth; depth < this.rows.length; depth++) {
      const next = [];
      for (let { box, left } of this.rows[depth]) {
        for (const child of this.tree.childrenOf(box)) {
          if (child.time * scale < MIN_WIDTH) break;
          next.push({ box: child, left, width: child.time * scale });
          left += child.time * scale;
        }
      }
      if (next.length > 0) this.rows.push(next);
    }
    byId("flame-rows").style.height = `${this.rows.length * ROW_HEIGHT}px`;
    this.paint();
  }

  /** @param {MouseEvent} event on the canvas */
  under({ offsetX, offsetY }) {
    const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / ROW_HEIGHT)];
    return row?.find(({ left, width }) => offsetX >= left && offsetX < left + width)?.box;
  }

  paint() {
    const { canvas, scroller } = this;
    const height = Math.min(scroller.clientHeight, this.rows.length * ROW_HEIGHT);
    canvas.style.height = `${height}px`;
    const ctx = prepare(canvas);
    const theme = themeColours();
    fill(ctx, theme.card, 0, 0, canvas.clientWidth, height);
    ctx.font = `11.5px ${theme.font}`;
    this.rows.forEach((row, depth) => {
      const top = depth * ROW_HEIGHT - scroller.scrollTop;
      if (top <= -ROW_HEIGHT || top >= height) return;
      for (const placed of row) this.paintBox(ctx, theme, placed, top);
    });
  }

  /**
   * @param {CanvasRenderingContext2D} ctx
   * @param {ReturnType<typeof themeColours>} theme
   * @param {Placed} placed
   * @param {number} top
   */
  paintBox(ctx, theme, { box, left, width }, top) {
    const isDimmed = this.search ? !this.search.matches(box) : box.depth < this.zoomed.depth;
    const x = Math.round(left);
    const room = Math.max(Math.round(left + width) - x - 1, 1);
    ctx.globalAlpha = isDimmed ? 0.22 : 1;
    fill(ctx, colourOfFrame(box.place.kind), x, top, room, ROW_HEIGHT - 1);
    ctx.globalAlpha = 1;
    if (room >= MIN_LABEL_WIDTH) {
      const label = labelOf(box.place) + (hidesFrames(box) ? " ⋯" : "");
      ctx.fillStyle = isDimmed ? theme.text : INK;
      ctx.fillText(fitted(ctx, label, room - 8), x + 4, top + ROW_HEIGHT / 2);
    }
    if (box !== this.selected || !box.parent) return;
    ctx.strokeStyle = theme.text;
    ctx.lineWidth = 2;
    ctx.strokeRect(x + 1, top + 1, Math.max(room - 2, 1), ROW_HEIGHT - 3);
  }
}
