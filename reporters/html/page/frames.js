// The call stacks that frame_table.cpp writes, and how a frame reads.

import { html } from "page/dom.js";
import { shortName } from "page/format.js";

/**
 * The outermost first.
 * @param {FrameData} frames
 * @param {number} stack
 */
export function placesOf({ places, frame_places, frame_callers }, stack) {
  const found = [];
  for (let at = stack; at !== 0; at = frame_callers[at]) found.push(places[frame_places[at]]);
  return found.reverse();
}

/**
 * Whether a frame says too little to be shown unasked below the last one that is. That leaves, of a
 * library's frames, the function that the user's code called and the operators.
 * @param {Place} place
 * @param {Place} shown
 */
export function foldsInto(place, shown) {
  if (place.kind === "library") return shown.kind !== "user";
  // PyTorch dispatches an operator several times on the way to its kernel.
  return (
    place.kind === "operator" && shown.kind === "operator" && place.function === shown.function
  );
}

/** @param {string} path */
function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * Its shared library or its installed Python package, if either is known.
 * @param {Place} place
 */
export function libraryOf({ library, file, function: name }) {
  if (library) return baseName(library);
  return file ? (/-packages\/([^/]+)/.exec(file)?.[1] ?? "Python") : name;
}

/**
 * "train.py:27", or else its library, or else nothing.
 * @param {Code} code
 */
export function positionOf({ file, line, library }) {
  return line ? `${baseName(file ?? "")}:${line}` : baseName(library ?? "");
}

/**
 * The same with the whole path.
 * @param {Code} code
 */
export function pathOf({ file, line, library }) {
  return line ? `${file ?? ""}:${line}` : (library ?? "");
}

/**
 * For one line. The user knows their own code by its text, and a library's by its functions.
 * @param {Place} place
 */
export function labelOf(place) {
  const name = shortName({ category: place.kind, text: place.function }) || "[unknown]";
  if (place.kind !== "user" || !place.line) return name;
  return `${positionOf(place)}  ${place.source ?? `in ${name}`}`;
}

/**
 * A line of the user's code: where it is, and its text or else its function.
 * @param {Code} code
 */
export function siteOf(code) {
  const name = code.function ?? "";
  const title = [pathOf(code), name].filter(Boolean).join(" in ");
  return html(
    "span",
    { class: "site code", title },
    html("b", {}, code.line ? positionOf(code) : name),
    code.line ? ` ${code.source ?? `in ${name}`}` : null,
  );
}
