// The canvas of one area's memory over time, on the timeline's axis.

import { fill, prepare } from "page/canvas.js";
import { colourOfSite, OTHER_SITES, themeColours } from "page/colours.js";
import { html } from "page/dom.js";
import { firstAtLeast } from "page/events.js";
import { size } from "page/format.js";

/** The middles of the two rows of labels, and the top of the plot below them. */
const [REFUSAL_ROW, PEAK_ROW, TOP] = [8, 23, 34];

/**
 * What is stacked, from the bottom: each site, all other sites, and the cache.
 * @param {Point} point
 */
export function layersOf({ by_site, in_use, cached }) {
  return [...by_site, by_site.reduce((rest, bytes) => rest - bytes, in_use), cached];
}

/**
 * One for each layer.
 * @param {Area} area
 * @param {string} ofCache
 */
export function coloursOf({ sites }, ofCache) {
  return [...sites.map((_, index) => colourOfSite(index)), OTHER_SITES, ofCache];
}

/** @param {Refusal} refusal */
export function refusalText({ position, bytes }) {
  return `Out of memory: ${bytes > 0 ? size(bytes) : "a request"} was refused at ${position}`;
}

export class MemoryChart {
  /**
   * @param {Area} area
   * @param {import("page/viewport.js").Viewport} view
   */
  constructor(area, view) {
    this.area = area;
    this.view = view;
    this.canvas = html("canvas", { role: "img", "aria-label": `${area.name} over time` });
    this.times = area.points.map(({ time }) => time);
    this.highest = area.points.reduce((max, one) => Math.max(max, one.in_use + one.cached), 1);
    this.ctx = prepare(this.canvas);
    this.theme = themeColours();
  }

  /**
   * The fullest of the points that hold in that column of pixels, so that no peak is too narrow to
   * see. None before the first.
   * @param {number} x
   * @returns {Point | undefined}
   */
  pointAt(x) {
    const [first, end] = [x, x + 1].map((edge) => firstAtLeast(this.times, this.view.timeAt(edge)));
    const points = this.area.points.slice(Math.max(first - 1, 0), end);
    return points.reduce((max, one) => (one.in_use >= max.in_use ? one : max), points[0]);
  }

  /** @param {number} bytes */
  yOf(bytes) {
    const bottom = this.canvas.clientHeight - 8;
    return Math.round(bottom - (bytes / this.highest) * (bottom - TOP));
  }

  paint() {
    if (!this.canvas.closest("details[open]")) return;
    prepare(this.canvas);
    this.theme = themeColours();
    fill(this.ctx, this.theme.card, 0, 0, this.canvas.clientWidth, this.canvas.clientHeight);
    this.ctx.font = `11px ${this.theme.font}`;
    this.paintAxis();
    this.paintLayers();
    this.ctx.font = `600 11.5px ${this.theme.font}`;
    this.paintRefusals();
    if (this.area.peak > 0) this.paintPeak();
  }

  paintAxis() {
    const { ctx, theme, view, highest } = this;
    const step = 2 ** Math.max(Math.ceil(Math.log2(highest / 5)), 0);
    for (let bytes = 0; bytes <= highest; bytes += step) {
      const [y, label] = [this.yOf(bytes), size(bytes)];
      fill(ctx, theme.line, view.gutter - 4, y, view.width - view.gutter + 4, 1);
      ctx.fillStyle = theme.faint;
      ctx.fillText(label, view.gutter - 8 - ctx.measureText(label).width, y);
    }
  }

  paintLayers() {
    const { gutter, width } = this.view;
    const colours = coloursOf(this.area, this.theme.line);
    const base = this.yOf(0);
    for (let left = gutter, right = left; left < width; left = right) {
      const point = this.pointAt(left);
      do right++;
      while (right < width && this.pointAt(right) === point);
      let [total, bottom] = [0, base];
      for (const [index, bytes] of (point ? layersOf(point) : []).entries()) {
        total += bytes;
        const top = this.yOf(total);
        fill(this.ctx, colours[index], left, top, right - left, bottom - top);
        bottom = top;
      }
    }
  }

  /** The last is labelled first, and a label that would cover another is left out. */
  paintRefusals() {
    const { ctx, theme, view } = this;
    let free = Infinity;
    for (const refusal of this.area.refusals.toReversed()) {
      if (refusal.time < view.start || refusal.time > view.end) continue;
      const x = Math.floor(view.xOf(refusal.time));
      fill(ctx, theme.bad, x - 1, 2, 2, this.yOf(0) - 2);
      if (x < free) free = this.paintLabel(refusalText(refusal), x, REFUSAL_ROW, free);
    }
  }

  paintPeak() {
    const { ctx, theme, view, area } = this;
    const y = this.yOf(area.peak);
    for (let x = view.gutter; x < view.width; x += 6) fill(ctx, theme.faint, x, y, 2, 1);
    if (area.peak_time < view.start || area.peak_time > view.end) return;
    const x = Math.floor(view.xOf(area.peak_time)) + 0.5;
    fill(ctx, theme.text, x - 0.5, PEAK_ROW, 1, y - PEAK_ROW);
    ctx.fill(new Path2D(`M${x} ${y}l-4 -7h8z`));
    this.paintLabel(`Peak ${size(area.peak)}`, x, PEAK_ROW, Infinity);
  }

  /**
   * Left of the mark if there is room, or else right of it. Returns where it starts.
   * @param {string} text
   * @param {number} x
   * @param {number} y
   * @param {number} limit which it must end before
   */
  paintLabel(text, x, y, limit) {
    const { width } = this.ctx.measureText(text);
    const fitsRight = x + 8 + width < this.view.width;
    const left = x - 8 - width < 0 && fitsRight ? x + 8 : Math.max(x - 8 - width, 0);
    if (left + width < limit) this.ctx.fillText(text, left, y);
    return Math.min(left, x);
  }
}
