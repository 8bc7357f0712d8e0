import { button, byId, html, placeholder } from "page/dom.js";
import { percent, time } from "page/format.js";
import { siteOf } from "page/frames.js";

/** @param {Finding["sites"]} sites */
function siteList(sites) {
  const items = sites.map((site) =>
    html("li", {}, siteOf(site), html("small", {}, `about ${time(site.estimated_saving_ns)}`)),
  );
  return sites.length > 0 ? html("ul", { class: "sites" }, ...items) : null;
}

/**
 * @param {Finding} finding
 * @param {number} wallTime
 * @param {(() => void) | null} showExample
 */
function findingOf(
  { title, estimated_saving_ns: saved, evidence, fix, sites },
  wallTime,
  showExample,
) {
  const saving = `about ${time(saved)} · ${percent(saved, wallTime)}`;
  return html(
    "details",
    { class: "finding" },
    html("summary", {}, title, html("span", { class: "badge good" }, saving)),
    siteList(sites),
    html("ul", {}, ...evidence.map((line) => html("li", {}, line))),
    html("p", { class: "fix" }, html("b", {}, "Fix: "), fix),
    showExample && button({}, showExample, "Show the worst case in the timeline"),
  );
}

/**
 * @param {Process} process
 * @param {(span: Span) => void} goToExample
 */
export function showAdvice({ advice, examples }, goToExample) {
  if (!advice) {
    byId("advice").replaceChildren(placeholder("There is no advice for this process."));
    return;
  }
  const findings = advice.findings.map((finding, index) => {
    const example = examples[index];
    return findingOf(finding, advice.wall_ns, example && (() => goToExample(example)));
  });
  if (findings.length > 0) findings[0].open = true;
  byId("advice").replaceChildren(
    ...(findings.length > 0 ? findings : [placeholder("No rule found anything worth changing.")]),
    ...advice.notes.map((note) => html("p", { class: "faint" }, note)),
  );
}
