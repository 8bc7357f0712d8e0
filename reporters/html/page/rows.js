// Draws a row in time proportional to its width, however many records it has.

import { fill, fitted } from "page/canvas.js";
import { colourOf, INK } from "page/colours.js";
import { firstAtLeast } from "page/events.js";
import { counted, shortName } from "page/format.js";

/** @typedef {import("page/viewport.js").Viewport} Viewport */
/** @typedef {{colour: string, rgb: number[], label: string}} Look */

/** Narrower records share columns of pixels, which are fainter the less of them is busy. */
const MIN_BOX_WIDTH = 3;
const MIN_LABEL_WIDTH = 24;
const DIMMED = 0.16;

export class RowPainter {
  /** @type {Map<number, Look>} */
  looks = new Map();
  strip = document.createElement("canvas");

  /**
   * @param {Run} run
   * @param {Viewport} view
   */
  constructor(run, view) {
    this.run = run;
    this.view = view;
  }

  /** @param {number} name */
  lookOf(name) {
    let look = this.looks.get(name);
    if (!look) {
      const colour = colourOf(this.run.names[name]);
      const rgb = [1, 3, 5].map((at) => Number.parseInt(colour.slice(at, at + 2), 16));
      look = { colour, rgb, label: shortName(this.run.names[name]) };
      this.looks.set(name, look);
    }
    return look;
  }

  /**
   * @param {CanvasRenderingContext2D} ctx
   * @param {{row: Row, top: number, height: number}[]} places
   * @param {number[][] | null} matches
   */
  paint(ctx, places, matches) {
    const { gutter } = this.view;
    const width = this.view.width - gutter;
    if (places.length === 0 || width < 1) return;
    const image = new ImageData(width, places.length);
    const wide = places.map(({ row }, line) =>
      this.fillColumns(row, matches?.[row.place], image.data.subarray(4 * width * line), width),
    );
    Object.assign(this.strip, { width, height: places.length });
    this.strip.getContext("2d")?.putImageData(image, 0, 0);
    places.forEach(({ row, top, height }, line) => {
      ctx.drawImage(this.strip, 0, line, width, 1, gutter, top, width, height);
      const hits = matches?.[row.place];
      for (const index of wide[line]) {
        const dimmed = hits !== undefined && hits[firstAtLeast(hits, index)] !== index;
        this.paintBox(ctx, { row, index }, top, height, dimmed ? DIMMED : 1);
      }
    });
    ctx.globalAlpha = 1;
  }

  /**
   * Puts the narrow records in view into one line of pixels, and returns the wide ones.
   * @param {Row} row
   * @param {number[] | undefined} hits
   * @param {Uint8ClampedArray} pixels
   * @param {number} width
   */
  fillColumns(row, hits, pixels, width) {
    const { starts, ends, busyBefore } = row;
    const { start, end, scale } = this.view;
    /** @param {number} index */
    const isWide = (index) => (ends[index] - starts[index]) * scale >= MIN_BOX_WIDTH;
    const wide = [];
    const last = firstAtLeast(starts, end);
    for (let index = firstAtLeast(ends, start); index < last; ) {
      if (isWide(index)) {
        wide.push(index++);
        continue;
      }
      const left = Math.max(Math.floor((starts[index] - start) * scale), 0);
      let next = firstAtLeast(starts, start + (left + 1) / scale, index + 1, last);
      if (isWide(next - 1)) next--;
      const right = Math.min(
        Math.max(Math.round((ends[next - 1] - start) * scale), left + 1),
        width,
      );
      const busy = busyBefore[next] - busyBefore[index];
      // The record in the middle of the busy time probably has the dominant name.
      let shown = firstAtLeast(busyBefore, busyBefore[index] + busy / 2, index + 1, next) - 1;
      let opacity = 0.55 + 0.45 * Math.min((busy * scale) / (right - left), 1);
      if (hits) {
        const hit = hits[firstAtLeast(hits, index)];
        opacity = hit < next ? 1 : DIMMED;
        if (hit < next) shown = hit;
      }
      const [red, green, blue] = this.lookOf(row.names[shown]).rgb;
      for (let at = 4 * left; at < 4 * right; at += 4) {
        if (pixels[at + 3] > 255 * opacity) continue;
        pixels[at] = red;
        pixels[at + 1] = green;
        pixels[at + 2] = blue;
        pixels[at + 3] = 255 * opacity;
      }
      index = next;
    }
    return wide;
  }

  /**
   * @param {CanvasRenderingContext2D} ctx
   * @param {Slice} slice
   * @param {number} top
   * @param {number} height
   * @param {number} opacity
   */
  paintBox(ctx, { row, index }, top, height, opacity) {
    const left = Math.round(Math.max(this.view.xOf(row.starts[index]), this.view.gutter));
    const width = Math.round(Math.min(this.view.xOf(row.ends[index]), this.view.width + 1)) - left;
    const { colour, label } = this.lookOf(row.names[index]);
    const count = row.counts[index];
    ctx.globalAlpha = count > 1 ? 0.75 * opacity : opacity;
    fill(ctx, colour, left, top, width > 4 ? width - 1 : width, height);
    if (width < MIN_LABEL_WIDTH) return;
    ctx.fillStyle = INK;
    const text = count > 1 ? counted(count, "event") : label;
    ctx.fillText(fitted(ctx, text, width - 8), left + 4, top + height / 2 + 0.5);
  }
}
