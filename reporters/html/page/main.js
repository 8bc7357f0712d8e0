import { findingsOf, showAdvice } from "page/advice.js";
import { showBreakdown } from "page/breakdown.js";
import { unpack } from "page/data.js";
import { byId, html } from "page/dom.js";
import { readRun } from "page/events.js";
import { showFlameCard } from "page/flame_card.js";
import { showHeading, showWarnings } from "page/heading.js";
import { memoryTimes, ranOut, showMemory } from "page/memory.js";
import { showRanks } from "page/ranks.js";
import { isSampled } from "page/sections.js";
import { showSteps } from "page/steps.js";
import { Tables } from "page/tables.js";
import { handleTheme } from "page/theme.js";
import { goToExample, goToLongest, goToStep, showStep, showTimeline } from "page/timeline_card.js";
import { showTopSites } from "page/top_sites.js";
import { showWhatIf } from "page/what_if.js";

/** @type {ReturnType<typeof showTimeline>} */
export let timeline = null;
/** @type {ReturnType<typeof showFlameCard>} */
export let flame = null;

/**
 * All but the timeline's lanes is about one process, which a list in the header chooses.
 * @param {Summary} summary with at least one
 * @param {typeof import("page/kernel_card.js") | null} kernelView
 */
function showProcesses(summary, kernelView) {
  const { processes, kernel_view } = summary;
  const list = /** @type {HTMLSelectElement} */ (byId("process"));
  list.replaceChildren(...processes.map(({ name }) => html("option", {}, name)));
  list.hidden = processes.length === 1;
  // The first may be one that only started the others.
  const first =
    processes.find(({ memory }) => memory.some(ranOut)) ??
    processes.find(({ kernels }) => kernels.length > 0) ??
    processes[0];
  list.selectedIndex = processes.indexOf(first);
  const exhausted = first.memory.find(ranOut);
  if (flame && exhausted) flame.weight = exhausted.weight;
  // One step would not show how memory came to run out.
  const step = processes.find(({ step_spans }) => step_spans)?.step_spans?.typical;
  if (step && timeline && !exhausted) showStep(timeline, step);
  /** @type {import("page/kernel_card.js").KernelCard | undefined} */
  let kernelCard;
  const goToKernel = kernelView && ((/** @type {string} */ name) => kernelCard?.goTo(name));
  /** @param {Name} name */
  const showLongest = (name) =>
    timeline !== null && goToLongest(timeline, list.selectedIndex, name);
  /** @param {Span} span */
  const showExample = (span) => timeline && goToExample(timeline, list.selectedIndex, span);
  const tables = new Tables(showLongest, goToKernel);
  const showChosen = () => {
    const process = processes[list.selectedIndex];
    showHeading(summary, process);
    // Its totals would be those of the bursts alone.
    byId("overview").hidden = isSampled(process);
    showBreakdown(process);
    showAdvice(process, showExample, goToKernel);
    showWhatIf(process);
    showSteps(process, (span) => timeline && goToStep(timeline, span));
    showTopSites(process, {
      findInGraph: (query, weight) => flame?.find(query, weight),
      showTable: (key) => tables.goTo(key),
    });
    const owner = processes.length > 1 ? ` of ${process.name}` : "";
    if (timeline) showMemory(process.memory, owner, timeline, (key) => flame?.find("", key));
    if (kernelView && kernel_view) {
      kernelCard = new kernelView.KernelCard(kernel_view, process, {
        goToLongest: showLongest,
        findingsAbout: (name) =>
          findingsOf(process, showExample).filter(({ kernel }) => kernel === name),
      });
    }
    flame?.show(list.selectedIndex);
    tables.show(process);
  };
  list.addEventListener("change", showChosen);
  if (timeline && goToKernel) {
    timeline.goToKernel = (process, name) => {
      if (process !== list.selectedIndex) {
        list.selectedIndex = process;
        showChosen();
      }
      goToKernel(name);
    };
  }
  document.getElementById("show-refusal")?.addEventListener("click", () => {
    list.selectedIndex = processes.indexOf(first);
    showChosen();
    timeline?.view.show(timeline.view.bounds);
    byId("timeline").scrollIntoView();
  });
  showChosen();
}

async function open() {
  /** @type {[Summary, LaneData, FlameData, FrameData, ArrayBuffer]} */
  const [summary, lanes, graphs, frames, records] = await Promise.all([
    unpack("summary-data").json(),
    unpack("lane-data").json(),
    unpack("flame-data").json(),
    unpack("frame-data").json(),
    unpack("event-data").arrayBuffer(),
  ]);
  showWarnings(summary);
  if (summary.across_ranks) showRanks(summary.across_ranks);
  flame = showFlameCard(graphs, frames, summary);
  const run = readRun(lanes, frames, new Uint8Array(records));
  timeline = showTimeline(run, memoryTimes(summary.processes));
  if (summary.processes.length > 0) {
    showProcesses(summary, summary.kernel_view && (await import("page/kernel_card.js")));
  } else {
    showHeading(summary, undefined);
    for (const id of ["overview", "tables"]) byId(id).remove();
  }
  document.querySelector("main")?.removeAttribute("hidden");
  byId("status").remove();
}

/** In a notebook's frame, a link to a section would load the notebook's own address. */
function keepLinksInFrame() {
  for (const link of document.querySelectorAll("nav a")) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      document.querySelector(link.getAttribute("href") ?? "")?.scrollIntoView();
    });
  }
}

handleTheme(() => {
  timeline?.repaint();
  flame?.graph.paint();
});
if (location.href === "about:srcdoc") keepLinksInFrame();

export const opened = open().catch((error) => {
  byId("status").textContent = `This page could not be opened. It may be damaged. (${error})`;
  throw error;
});
