import { exactTime } from "page/format.js";

const MIN_SPACING = 90;

/**
 * Round times to mark. When zoomed in they are offsets from a base, so that their labels stay short.
 * @param {import("page/viewport.js").Viewport} view
 */
export function ticksOf(view) {
  const minStep = Math.max(MIN_SPACING / view.scale, 1);
  const power = 10 ** Math.floor(Math.log10(minStep));
  const step = power * ([1, 2, 5].find((factor) => power * factor >= minStep) ?? 10);
  const first = Math.max(Math.ceil(view.start / step), 0);
  const isCloseUp = view.end / power >= 1e5;
  const base = isCloseUp ? Math.floor((first * step) / (100 * power)) * 100 * power : 0;
  const ticks = Array.from({ length: Math.floor(view.end / step) - first + 1 }, (_, index) => {
    const time = (first + index) * step;
    const label = time === base ? "0" : exactTime(time - base);
    return { x: Math.round(view.xOf(time)), label: base > 0 ? `+${label}` : label };
  });
  return { base: base > 0 ? exactTime(base) : "", ticks };
}
