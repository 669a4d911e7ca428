// What replay, diff and why said, in the terminal's words.

import { statusBadge, toneOf } from "clcap/capture.js";
import { make, notice } from "clcap/dom.js";
import { link } from "clcap/route.js";
import { record, root } from "clcap/store.js";
import { count } from "clcap/words.js";

/**
 * @param {RecordOf<Results>} number
 * @returns {Promise<Result[]>}
 */
export async function loadResults(number) {
  if (!number) return [];
  /** @type {Results} */
  const { results, earlier } = await record(number);
  return [...(await loadResults(earlier)), ...results];
}

/**
 * @param {Result[]} results
 * @param {Extent} extent
 */
export function resultsThatDiffer(results, extent) {
  return results.filter(({ differences }) => differences?.some(({ arg }) => arg === extent.label));
}

/** @param {Finding} finding */
export function findingLine({ kind, message, count: times }) {
  return [make("strong", "", kind), ` ${message}${times > 1 ? ` (${count(times)} times)` : ""}`];
}

/**
 * @param {Result} result
 * @param {(finding: Finding) => import("clcap/route.js").Place | undefined} placeOf
 */
export function resultCard(result, placeOf = () => undefined) {
  const tone = result.findings.length ? "bad" : toneOf(result.verdict);
  const findings = result.findings.map((finding) => {
    const place = placeOf(finding);

    return make(
      "li",
      "",
      findingLine(finding),
      " ",
      place ? link(place, "source") : finding.source && make("code", "", finding.source),
    );
  });
  const links = (result.differences ?? [])
    .filter((difference) => result.call && difference.arg_index !== undefined)
    .map(({ arg, arg_index: index, type, worst }) =>
      link(
        { call: result.call ?? 0, arg: index, type: type === "byte" ? type : undefined, at: worst.index },
        `worst of ${arg}`,
      ),
    );
  return make(
    "section",
    `result ${tone}`,
    make(
      "p",
      "headline",
      findings.length > 0 && statusBadge("findings"),
      !(findings.length && result.verdict === "match") && statusBadge(result.verdict),
      make("strong", "", result.device),
      root.edited && statusBadge("edited"),
      result.other_call && result.other_call !== result.call
        ? make("span", "", `its call ${result.other_call}`)
        : null,
      make(
        "span",
        "",
        findings.length && result.verdict === "match" ? `the bytes match, ${result.remark}` : result.remark,
      ),
      links,
    ),
    findings.length > 0 && make("ul", "findings", findings),
    result.text && make("pre", "", result.text.trimEnd()),
  );
}

export function editedNotice() {
  return (
    root.edited &&
    notice(
      "These results are of edited calls. The source, the values and the ranges shown are the recorded ones.",
    )
  );
}

/** @param {Explanation} explanation */
export function explanationCard({ cause, text }) {
  const headline = make("p", "headline", make("strong", "", "Cause"), statusBadge(cause));
  return make("section", `result explanation ${toneOf(cause)}`, headline, make("pre", "", text.trimEnd()));
}
