// A build: its steps, its log, and its source with findings on their lines.

import { command, statusBadge } from "clcap/capture.js";
import { button, chooser, facts, fill, make, notice } from "clcap/dom.js";
import { highlight } from "clcap/highlight.js";
import { findingLine } from "clcap/results.js";
import { record, root, textPiece } from "clcap/store.js";
import { counted } from "clcap/words.js";

/** Programs can have 100,000 lines; so many on each side of what matters are shown at first. */
const NEIGHBOURS = 150;

/** @typedef {{file: number, line: number}} Spot A file is known by its place in the build's list. */

/**
 * @param {Build} build
 * @param {Finding["places"][number]} place
 * @returns {Spot}
 */
export function spotOfPlace(build, { build: number, header, line }) {
  return { file: build.files.findIndex((file) => file.build === number && file.header === header), line };
}

/**
 * @param {Build} build
 * @param {Setup["home"]} home
 * @returns {Spot}
 */
export function spotOfKernel(build, home) {
  const name = home?.file.replace(/^(\.\.?\/)+/, "") ?? "";
  const file = build.files.findIndex(
    (own) =>
      own.build === home?.build &&
      (name ? own.name && (own.name.endsWith(name) || name.endsWith(own.name)) : !own.name),
  );
  return home && file >= 0 ? { file, line: home.line } : { file: 0, line: 0 };
}

/**
 * @param {ReturnType<typeof highlight>} lines
 * @param {number} focus
 * @param {Map<number, Finding[]>} notes By line.
 */
function listing(lines, focus, notes) {
  const box = make("div", { className: "source", tabIndex: 0, role: "group", ariaLabel: "Source" });
  /** @type {(number: number) => HTMLElement[]} */
  const lineOf = (number) => [
    make(
      "div",
      `line${notes.has(number) ? " faulty" : ""}${number === focus ? " focus" : ""}`,
      make("span", "gutter", String(number)),
      make(
        "code",
        "",
        lines[number - 1].map(({ text, kind }) => (kind ? make("span", kind, text) : text)),
      ),
    ),
    ...(notes.get(number) ?? []).map((finding) => make("div", "note", findingLine(finding))),
  ];
  /** @type {(first: number, last: number) => HTMLElement[]} */
  const stretch = (first, last) =>
    Array.from({ length: last - first + 1 }, (_, i) => lineOf(first + i)).flat();
  /** @type {(first: number, last: number) => HTMLElement} */
  const fold = (first, last) => {
    const holder = make("div", "");
    const unfold = () => fill(holder, stretch(first, last));
    holder.append(
      button(`Show ${counted(last - first + 1, "more line")}`, `Lines ${first} to ${last}`, unfold),
    );
    return holder;
  };
  const centres = [Math.max(1, focus), ...notes.keys()];
  /** @type {(number: number) => boolean} */
  const near = (number) => centres.some((centre) => Math.abs(number - centre) <= NEIGHBOURS);
  for (let first = 1, last = 1; first <= lines.length; first = ++last) {
    while (last < lines.length && near(last + 1) === near(first)) last++;
    box.append(...(near(first) ? stretch(first, last) : [fold(first, last)]));
  }
  // It has no height until it is in the document.
  const watcher = new ResizeObserver(() => {
    const line = box.querySelector(".focus");
    if (line instanceof HTMLElement)
      box.scrollTop = line.offsetTop - (notes.has(focus) ? box.clientHeight / 2 : 40);
    watcher.disconnect();
  });
  watcher.observe(box);
  return box;
}

/**
 * @param {Build} build
 * @param {Spot} spot
 * @param {Finding[]} findings
 */
export async function sourceView(build, spot, findings) {
  const number = build.steps[0].number;
  if (!build.files.length)
    return make("p", "dim", `The capture has no source for build ${number} (${build.steps[0].kind}).`);
  const holder = make("div", "");
  /** @param {number} index */
  const show = async (index) => {
    const file = build.files[index];
    if (file.piece === undefined)
      return fill(
        holder,
        notice(`This file is not here: ${file.missing}.`, command("show", `build:${number}`, "--headers")),
      );
    /** @type {Map<number, Finding[]>} */
    const notes = new Map();
    for (const finding of findings)
      for (const { file: own, line } of finding.places.map((place) => spotOfPlace(build, place)))
        if (own === index) notes.set(line, [...(notes.get(line) ?? []), finding]);
    fill(holder, listing(highlight(await textPiece(file.piece)), index === spot.file ? spot.line : 0, notes));
  };
  const first = build.files[spot.file] ? spot.file : 0;
  await show(first);
  const names = build.files.map((file) => file.name || `the source of build ${file.build}`);
  return make(
    "div",
    "",
    names.length > 1 && make("div", "tools", chooser("File", names, first, show)),
    holder,
  );
}

/**
 * @param {Build} build
 * @returns {Promise<Parameters<typeof facts>[0]>}
 */
export async function buildFacts(build) {
  const logs = await Promise.all(
    build.steps.map(({ log }) =>
      log?.piece === undefined ? log && `not here: ${log.missing}` : textPiece(log.piece),
    ),
  );
  return build.steps.flatMap(({ number, kind, state, error, options }, i) => [
    ["Build", [`${number}, ${kind} `, state !== "ok" && statusBadge(state), error && ` ${error}`]],
    ["Options", options.trim() ? make("code", "", options) : "none"],
    ["Log", logs[i]?.trim() && make("pre", "log", logs[i])],
  ]);
}

/** @param {number} number */
export async function buildView(number) {
  const title = make("h1", "", `Build ${number}`);
  const entry = root.builds.find((own) => own.number === number);
  if (!entry) return [title, notice("The capture has no such build.")];
  if (!entry.record)
    return [title, notice("It did not fit in this page.", command("show", `build:${number}`))];
  /** @type {Build} */
  const build = await record(entry.record);
  return [
    title,
    facts(await buildFacts(build)),
    make("h2", "", "Source"),
    await sourceView(build, { file: 0, line: 0 }, []),
  ];
}
