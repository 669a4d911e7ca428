// One call: its results, and a tab for the call itself and for each of its buffers.

import { argumentView } from "clcap/argument.js";
import { calls, command, launchOf, stateOf, statusBadge, statusOf } from "clcap/capture.js";
import { facts, make, notice, table, tableRow } from "clcap/dom.js";
import { lineageOf } from "clcap/history.js";
import { editedNotice, explanationCard, loadResults, resultCard, resultsThatDiffer } from "clcap/results.js";
import { link } from "clcap/route.js";
import { buildFacts, sourceView, spotOfKernel, spotOfPlace } from "clcap/source.js";
import { record, root } from "clcap/store.js";
import { dimensions, time } from "clcap/words.js";

/** @typedef {Awaited<ReturnType<typeof loadCall>>} Call */

/** @type {Record<string, string>} */
const STATES = {
  unfinished:
    "This call was in flight when the recording ended: the program died, or the kernel never finished. It has inputs and no outputs.",
  queued: "This call never became ready, so it has no inputs.",
};

/**
 * Several extents can share a region that changed; a portrait tells of its own.
 * @param {Extent} extent
 * @param {Details} details
 * @param {RecordOf<Portrait> | undefined} portrait
 */
async function hasChanged({ region }, { changed }, portrait) {
  if (!changed.includes(region)) return false;
  /** @type {Portrait | undefined} */
  const known = portrait ? await record(portrait) : undefined;
  const after = !known?.error && known?.versions.find(({ label }) => label === "after");
  return !after || after.differing + after.hidden > 0;
}

/** @param {number} row One that has details. */
async function loadCall(row) {
  /** @type {Details} */
  const details = await record(calls.details[row]);
  /** @type {Setup} */
  const setup = await record(details.setup);
  /** @type {Build | undefined} */
  const build = setup.build ? await record(setup.build) : undefined;
  /** @type {RecordOf<Portrait>[]} */
  const portraits = calls.portraits[row] ? await record(calls.portraits[row]) : [];
  const changed = await Promise.all(setup.extents.map((own, i) => hasChanged(own, details, portraits[i])));
  const results = await loadResults(calls.results[row]);
  /** @type {Explanation[]} */
  const explanations = calls.explanation[row] ? [await record(calls.explanation[row])] : [];
  const findings = [...explanations, ...results].flatMap((own) => own.findings);
  return {
    row,
    number: calls.number[row],
    launch: launchOf(row),
    details,
    setup,
    build,
    portraits,
    changed,
    results,
    findings,
  };
}

/**
 * How an address names an extent: as the commands name an argument, or as one of the rest.
 * @param {Call} call
 * @param {number} index
 */
function placeOfExtent({ number, setup }, index) {
  const { argument, label } = setup.extents[index];
  return {
    call: number,
    arg: argument === undefined ? `+${index}` : /^[a-z_]\w*$/i.test(label) ? label : argument,
  };
}

/**
 * @param {Call} call
 * @param {Extent} extent
 */
function differs({ results }, extent) {
  return resultsThatDiffer(results, extent).length > 0;
}

/**
 * With nothing asked for, it is a buffer that differs, unless findings tell more.
 * @param {Call} call
 * @param {URLSearchParams} route
 * @returns {number} An extent's index, or -1 for the call itself.
 */
function chosenExtent(call, route) {
  const { arguments: given, extents } = call.setup;
  const wanted = route.get("arg");
  if (wanted?.startsWith("+")) return extents[Number(wanted)] ? Number(wanted) : -1;
  if (wanted) return (given.find(({ name }) => name === wanted) ?? given[Number(wanted)])?.extent ?? -1;
  if (route.has("memory"))
    return extents.findIndex(({ allocation }) => allocation === Number(route.get("memory")));
  return route.has("tab") || call.findings.length ? -1 : extents.findIndex((extent) => differs(call, extent));
}

/**
 * @param {Call} call
 * @param {Extent} extent
 */
function fateOf(call, extent) {
  if (differs(call, extent)) return statusBadge("differs");
  return call.changed[call.setup.extents.indexOf(extent)] && make("span", "badge changed", "changed");
}

/**
 * @param {Call} call
 * @param {number} chosen
 */
function tabs(call, chosen) {
  const links = [
    link({ call: call.number, tab: "call" }, "Arguments and source"),
    ...call.setup.extents.map((extent, i) =>
      link(placeOfExtent(call, i), make("code", "", extent.label), fateOf(call, extent)),
    ),
  ];
  links[chosen + 1].ariaCurrent = "page";
  return make("div", { className: "tabs", role: "navigation", ariaLabel: "Parts of the call" }, links);
}

/** @param {Call} call */
async function argumentTable(call) {
  const values = [...call.details.values];
  const rows = call.setup.arguments.map(async ({ name, declared, summary, extent: index }, position) => {
    const value = summary ?? make("code", "", values.shift());
    const extent = index === undefined ? undefined : call.setup.extents[index];
    const lineage = extent && (await lineageOf(extent, call.details.sequence));
    const label = make("code", "", name);
    return tableRow(
      String(position),
      index === undefined ? label : link(placeOfExtent(call, index), label),
      make("code", "dim", declared),
      [value, " ", extent && fateOf(call, extent)],
      lineage?.writer,
      lineage?.reader,
    );
  });
  return table(
    ["", "Name", "Type", "Value", "Last written by", "Next read by"],
    await Promise.all(rows),
    "arguments",
  );
}

/**
 * @param {Call} call
 * @param {URLSearchParams} route
 */
async function callTab(call, route) {
  const { row, launch, details, setup, build, findings } = call;
  const place = findings.flatMap((finding) => finding.places)[0];
  const asked = route.has("line") && { file: Number(route.get("file")), line: Number(route.get("line")) };
  const spot = build && (asked || (place ? spotOfPlace(build, place) : spotOfKernel(build, setup.home)));
  const duration = calls.duration[row] ? `, for about ${time(calls.duration[row])}` : "";
  return [
    make("p", "signature", make("code", "", setup.signature)),
    setup.arguments.length > 0 && make("div", "scroller", await argumentTable(call)),
    setup.untyped !== undefined &&
      notice(
        `The source gave no types, since ${setup.untyped}. To give one:`,
        command("view", call.number, "--type", "ARG=TYPE"),
      ),
    build && spot && make("h2", "", "Source"),
    build && spot && (await sourceView(build, spot, findings)),
    make("h2", "", "Launch"),
    facts([
      ["NDRange", rangeOf(launch)],
      [
        "When",
        `${time(calls.start[row])} after the start${duration}; queue ${calls.queue[row]}, thread ${details.thread}`,
      ],
      ["Device", root.devices.find(({ number }) => number === setup.device)?.name],
      ...(build ? await buildFacts(build) : []),
      ["From", setup.site.map((frame) => make("div", "", make("code", "", frame)))],
    ]),
  ];
}

/** @param {Launch} launch */
function rangeOf({ global, local, offset }) {
  const shift = offset?.some(Boolean) ? `, offset ${dimensions(offset)}` : "";
  return `global ${dimensions(global) || "none"}, local ${dimensions(local) || "left to the driver"}${shift}`;
}

/**
 * @param {Call} call
 * @param {Finding} finding
 */
function placeOfFinding({ number, build }, { places }) {
  return build && places.length ? { call: number, tab: "call", ...spotOfPlace(build, places[0]) } : undefined;
}

/**
 * @param {number} row
 * @param {URLSearchParams} route
 */
export async function callView(row, route) {
  const number = calls.number[row];
  const state = stateOf(row);
  const launch = launchOf(row);
  const head = [
    make(
      "div",
      "title",
      make("h1", "", make("span", "dim", `Call ${number} `), launch.kernel),
      (state !== "complete" || !calls.results[row]) &&
        statusBadge(calls.results[row] ? state : statusOf(row)),
      state !== "damaged" && make("span", "dim", rangeOf(launch)),
    ),
    calls.verdict[row] > 0 &&
      !calls.results[row] &&
      notice(
        "The details of its results did not fit in this page. To see them, run the same command on this call alone.",
      ),
    calls.verdict[row] > 0 && editedNotice(),
    calls.explanation[row] > 0 && explanationCard(await record(calls.explanation[row])),
  ];
  if (!calls.details[row])
    return [
      ...head,
      ...(await loadResults(calls.results[row])).map((result) => resultCard(result)),
      state === "damaged"
        ? notice("The records of this call are damaged.", command("verify"))
        : notice("The details of this call did not fit in this page.", command("view", number)),
    ];
  const call = await loadCall(row);
  const chosen = chosenExtent(call, route);
  const remark = call.details.remark || STATES[state];
  return [
    ...head,
    remark && make("p", `result ${state === "partial" || state === "queued" ? "doubt" : "bad"}`, remark),
    ...call.results.map((result) => resultCard(result, (finding) => placeOfFinding(call, finding))),
    tabs(call, chosen),
    ...(chosen < 0 ? await callTab(call, route) : await argumentView(call, chosen, route)),
  ];
}
