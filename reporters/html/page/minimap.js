import { fill, prepare } from "page/canvas.js";
import { themeColours } from "page/colours.js";
import { loadOf } from "page/load.js";

const BARS = 512;

/** The whole run, with the part that is in view. A drag chooses that part, and a click moves it. */
export class Minimap {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Run} run
   * @param {import("page/viewport.js").Viewport} view
   */
  constructor(canvas, run, view) {
    this.canvas = canvas;
    this.view = view;
    this.load = loadOf(run, view.bounds, BARS);
    let pressed = 0;
    /** @param {PointerEvent} event */
    const isDrag = (event) => Math.abs(event.offsetX - pressed) > 3;
    canvas.addEventListener("pointerdown", (event) => {
      pressed = event.offsetX;
      if (event.button === 0 && pressed >= view.gutter) canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!canvas.hasPointerCapture(event.pointerId) || !isDrag(event)) return;
      const times = [this.timeAt(pressed), this.timeAt(event.offsetX)];
      view.show({ start: Math.min(...times), end: Math.max(...times) });
    });
    canvas.addEventListener("pointerup", (event) => {
      if (!canvas.hasPointerCapture(event.pointerId) || isDrag(event)) return;
      view.pan(this.timeAt(pressed) - view.start - view.length / 2);
    });
  }

  /** @param {number} x */
  timeAt(x) {
    const { bounds, gutter, width } = this.view;
    const share = Math.min(Math.max((x - gutter) / (width - gutter), 0), 1);
    return bounds.start + share * (bounds.end - bounds.start);
  }

  paint() {
    const ctx = prepare(this.canvas);
    const theme = themeColours();
    const { bounds, gutter, width, start, end } = this.view;
    const height = this.canvas.clientHeight;
    /** @param {number} share */
    const xOf = (share) => Math.round(gutter + share * (width - gutter));
    const [left, right] = [start, end].map((at) =>
      xOf((at - bounds.start) / (bounds.end - bounds.start)),
    );
    fill(ctx, theme.shade, 0, 0, this.canvas.clientWidth, height);
    fill(ctx, theme.card, left, 0, right - left, height);
    this.load.forEach((share, bar) => {
      const tall = share > 0 ? Math.max(share * (height - 6), 2) : 0;
      const x = xOf(bar / BARS);
      ctx.globalAlpha = x >= left && x < right ? 0.85 : 0.35;
      fill(ctx, theme.accent, x, height - tall, Math.max(xOf((bar + 1) / BARS) - x, 1), tall);
    });
    ctx.globalAlpha = 1;
    if (end - start < bounds.end - bounds.start) {
      for (const x of [left, right]) fill(ctx, theme.text, x - 1, 0, 1.5, height);
    }
    ctx.font = `600 11.5px ${theme.font}`;
    ctx.fillStyle = theme.faint;
    ctx.fillText("GPU activity", gutter < 150 ? 6 : 16, height / 2);
  }
}
