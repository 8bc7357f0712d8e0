/**
 * Sizes the canvas in device pixels, and returns a context that draws in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function prepare(canvas) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const ctx = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  ctx.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  ctx.imageSmoothingEnabled = false;
  ctx.textBaseline = "middle";
  return ctx;
}

/**
 * @param {CanvasRenderingContext2D} ctx
 * @param {string} colour
 * @param {[x: number, y: number, width: number, height: number]} box
 */
export function fill(ctx, colour, ...box) {
  ctx.fillStyle = colour;
  ctx.fillRect(...box);
}

/** Measuring is slow, and so is clipping, so widths are kept by font and character. */
const widths = new Map();

/**
 * As much of the text as fits in the context's font, with an ellipsis if that is not all.
 * @param {CanvasRenderingContext2D} ctx
 * @param {string} text
 * @param {number} room
 */
export function fitted(ctx, text, room) {
  const font = ctx.font;
  if (!widths.has(font)) widths.set(font, new Map());
  /** @type {Map<string, number>} */
  const known = widths.get(font);
  const ellipsis = 10;
  let used = 0;
  let kept = 0;
  for (const character of text) {
    const width = known.get(character) ?? ctx.measureText(character).width;
    known.set(character, width);
    used += width;
    if (used > room) return kept > 1 ? `${text.slice(0, kept)}…` : "";
    if (used + ellipsis <= room) kept += character.length;
  }
  return text;
}
