// The header: what was run, and whether its profile is complete.

import { byId, html } from "page/dom.js";
import { counted } from "page/format.js";
import { isSampled } from "page/sections.js";

/**
 * @param {string} tone
 * @param {string} text
 */
function badge(tone, text) {
  return html("li", { class: `badge ${tone}` }, text);
}

/**
 * @param {Summary} summary
 * @param {Process | undefined} process
 */
export function showHeading({ complete, exit_status, origin_ns }, process) {
  const command = process?.command || "Profile";
  document.title = `${command} – gprof-lite`;
  Object.assign(byId("command"), { textContent: command, title: command });
  const models = (process?.devices ?? []).flatMap(({ name }) => name ?? []);
  const devices = [...new Set(models)].map((model) => {
    const alike = models.filter((other) => other === model).length;
    return alike > 1 ? `${alike} × ${model}` : model;
  });
  const began = new Date(Number(origin_ns) / 1e6).toISOString();
  const facts = [...devices, process?.name, `${began.slice(0, 10)} ${began.slice(11, 19)} UTC`];
  byId("facts").replaceChildren(
    complete ? badge("good", "Complete") : badge("bad", "Incomplete"),
    ...(process && isSampled(process) ? [badge("", "Sampled")] : []),
    ...(exit_status ? [badge("bad", `Exit status ${exit_status}`)] : []),
    ...facts.flatMap((fact) => (fact ? html("li", {}, fact) : [])),
  );
}

/** @param {Warning[]} warnings */
function listOf(warnings) {
  const list = html("ul");
  for (const { message } of warnings) list.append(html("li", {}, message));
  return list;
}

/**
 * They start open if something is missing, also between bursts.
 * @param {Warning[]} all
 * @param {boolean} isAlone on the page
 */
function foldedNotice(all, isAlone) {
  const missing = all.some((warning) => warning.incomplete);
  const kind = all.every((warning) => warning.note) ? "note" : "warning";
  const title = (missing ? "This profile is incomplete: " : "") + counted(all.length, kind);
  const notice = html("details", {
    id: "warnings",
    class: `notice ${missing ? "bad" : kind}`,
  });
  notice.append(html("summary", {}, title), listOf(all));
  notice.open = missing || isAlone || all.some(({ code }) => code === "sampled");
  return notice;
}

/**
 * Those of every process, since the timeline has them all. Running out of memory is never folded.
 * @param {Summary} summary
 */
export function showWarnings({ warnings, processes }) {
  const all = warnings.concat(
    processes.flatMap(({ name, warnings: own }) =>
      own.map((warning) =>
        processes.length > 1 ? { ...warning, message: `${name}: ${warning.message}` } : warning,
      ),
    ),
  );
  const refusals = all.filter(({ code }) => code === "out_of_memory");
  const others = all.filter(({ code }) => code !== "out_of_memory");
  if (others.length > 0) byId("about").append(foldedNotice(others, processes.length === 0));
  if (refusals.length === 0) return;
  byId("about").append(
    html(
      "div",
      { id: "out-of-memory", class: "notice bad" },
      html("b", {}, "Out of memory"),
      listOf(refusals),
      html("button", { id: "show-refusal", type: "button" }, "Show memory over time"),
    ),
  );
}
