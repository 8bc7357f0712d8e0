// How busy the GPU was, over time.

import { firstAtLeast, isOnGpu } from "page/events.js";

/**
 * @param {Row} row
 * @param {number} time
 */
function rowBusyUntil({ starts, ends, busyBefore }, time) {
  const index = firstAtLeast(ends, time);
  if (index === ends.length || starts[index] >= time) return busyBefore[index];
  const share = (time - starts[index]) / (ends[index] - starts[index]);
  return busyBefore[index] + share * (busyBefore[index + 1] - busyBefore[index]);
}

/**
 * The total GPU time of all streams, up to that time.
 * @param {Run} run
 * @param {number} time
 */
export function busyUntil(run, time) {
  return run.rows.reduce((sum, row) => sum + (isOnGpu(row) ? rowBusyUntil(row, time) : 0), 0);
}

/**
 * The work in each of that many intervals, relative to the busiest.
 * @param {Run} run
 * @param {Span} span
 * @param {number} intervals
 */
export function loadOf(run, { start, end }, intervals) {
  const sums = Array.from({ length: intervals + 1 }, (_, edge) =>
    busyUntil(run, start + ((end - start) * edge) / intervals),
  );
  const load = sums.slice(1).map((sum, interval) => sum - sums[interval]);
  const max = Math.max(...load, 1);
  return load.map((busy) => busy / max);
}

/**
 * Without the first and the last 1% of the work, which can be far from the rest.
 * @param {Run} run
 * @param {Span} whole
 * @returns {Span}
 */
export function busyPart(run, whole) {
  const [start, end] = [0.01, 0.99].map((share) => {
    const wanted = share * busyUntil(run, whole.end);
    let [early, late] = [whole.start, whole.end];
    for (let halvings = 0; halvings < 50; halvings++) {
      const middle = (early + late) / 2;
      if (busyUntil(run, middle) < wanted) early = middle;
      else late = middle;
    }
    return late;
  });
  return { start, end };
}
