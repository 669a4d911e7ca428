// One buffer or image: where it comes from, the controls of its pictures, and what the page leaves out.

import { clamp } from "clcap/canvas.js";
import { command, stateOf } from "clcap/capture.js";
import { button, chooser, fill, make, notice } from "clcap/dom.js";
import { groupShape } from "clcap/groups.js";
import { lineageOf } from "clcap/history.js";
import { Inspector } from "clcap/inspector.js";
import { colorChannels, differingVersions, IN_COLOR, panelsOf } from "clcap/panels.js";
import { resultsThatDiffer } from "clcap/results.js";
import { amend, link } from "clcap/route.js";
import { OTHER_TYPES } from "clcap/scalars.js";
import { bytesDiffer, loadSheet } from "clcap/sheet.js";
import { record, root } from "clcap/store.js";
import { counted, size } from "clcap/words.js";

/** @import {Call} from "clcap/call.js" */
/** @import {Sheet} from "clcap/sheet.js" */

const LARGEST_BUDGET = 500;

/** It outlasts a view, as a preference. */
let showGroups = true;

/**
 * All channels of a picture; else the component in which the worst difference is.
 * @param {Sheet} sheet
 */
function firstComponent(sheet) {
  if (colorChannels(sheet)) return IN_COLOR;
  const [version] = differingVersions(sheet);
  const element = Math.min(version?.facts.worst ?? 0, sheet.elements - 1);
  const [actual, expected] = [version, version && sheet.baseOf(version)].map(
    (own) => own && sheet.bytesOf(own, element),
  );
  if (!actual || !expected) return 0;
  return Math.max(
    0,
    sheet.components.findIndex(({ offset, scalar }) => bytesDiffer(actual, expected, offset, scalar.size)),
  );
}

/**
 * @param {Inspector} inspector
 * @param {string} hint Where the first width came from.
 * @param {() => void} changed
 */
function widthControl({ sheet }, hint, changed) {
  const input = make("input", {
    type: "number",
    name: "width",
    min: "1",
    value: String(sheet.width),
    disabled: !sheet.exact,
  });
  const origin = make("span", "dim", hint);
  input.title = sheet.exact ? "Elements in a row" : "An overview has one width";
  input.onchange = () => {
    sheet.width = clamp(Math.floor(Number(input.value)) || sheet.width, 1, sheet.elements);
    input.value = String(sheet.width);
    fill(origin);
    amend({ width: sheet.width });
    changed();
  };
  return make("label", "", "Width", input, origin);
}

/**
 * @param {Inspector} inspector
 * @param {Launch} launch
 */
function groupControl(inspector, launch) {
  const box = make("input", { type: "checkbox", name: "groups" });
  box.dataset.key = "g";
  const element = make("label", "", box, "Work-groups");
  const update = () => {
    const shape = groupShape(launch, inspector.sheet);
    box.disabled = typeof shape === "string";
    box.checked = showGroups && !box.disabled;
    element.title =
      typeof shape === "string"
        ? shape
        : "Their borders, if work-items and elements are in the same order (g)";
    inspector.rearrange(typeof shape === "string" || !showGroups ? undefined : shape);
  };
  box.onchange = () => {
    showGroups = box.checked;
    update();
  };
  update();
  return { element, update };
}

/** @param {Inspector} inspector */
function zoomControl(inspector) {
  return make(
    "span",
    "joined",
    button("−", "Zoom out", () => inspector.zoom(0.5), "-"),
    button("+", "Zoom in", () => inspector.zoom(2), "+="),
    button("Fit", "Show it all", () => inspector.zoom(0), "0"),
  );
}

/**
 * @param {Sheet} sheet
 * @param {{launch: Launch, hint: string, typeControl: HTMLElement | false}} setting
 */
function workbench(sheet, { launch, hint, typeControl }) {
  const inspector = new Inspector(sheet);
  const look = { component: firstComponent(sheet), clipped: false };
  /** @param {Partial<typeof look>} change */
  const show = (change) => inspector.show(panelsOf(sheet, Object.assign(look, change)));
  show({});
  const groups = groupControl(inspector, launch);
  const colors = colorChannels(sheet) ? ["colour"] : [];
  const names = [...colors, ...sheet.components.map(({ name }) => name)];
  const tools = make(
    "div",
    "tools",
    zoomControl(inspector),
    widthControl(inspector, hint, groups.update),
    typeControl,
    names.length > 1 &&
      chooser("Show", names, look.component + colors.length, (index) =>
        show({ component: index - colors.length }),
      ),
    chooser("Scale", ["whole range", "without outliers"], 0, (index) => show({ clipped: index > 0 })),
    groups.element,
  );
  return { inspector, elements: [tools, inspector.element] };
}

/**
 * @param {Sheet} declared
 * @param {Launch} launch
 * @param {string | undefined} origin Of its width.
 * @param {URLSearchParams} route
 */
function explorer(declared, launch, origin, route) {
  const holder = make("div", "");
  const types = [
    declared.type,
    ...OTHER_TYPES.filter((type) => type.name !== declared.type.name && type.size <= declared.extent.size),
  ];
  /**
   * @param {number} index
   * @param {number} [width]
   */
  const show = (index, width) => {
    const sheet = index ? declared.readAs(types[index]) : declared;
    if (width && sheet.exact) sheet.width = clamp(width, 1, sheet.elements);
    const typeControl =
      sheet.exact &&
      chooser(
        "Read as",
        types.map(({ name }) => name),
        index,
        (chosen) => {
          amend({ type: types[chosen].name, width: undefined, at: undefined });
          show(chosen);
          holder.querySelector("select")?.focus();
        },
      );
    const hint = width ? "" : origin ? `from ${origin}` : "a guess";
    const { inspector, elements } = workbench(sheet, { launch, hint, typeControl });
    fill(holder, elements);
    return inspector;
  };
  const wanted = route.get("type") ?? (declared.versions.some(({ facts }) => facts.hidden) ? "byte" : "");
  const asked = declared.exact
    ? Math.max(
        0,
        types.findIndex(({ name }) => name === wanted),
      )
    : 0;
  const inspector = show(asked, Math.floor(Number(route.get("width"))));
  const first = differingVersions(declared).find(({ facts }) => facts.compared)?.facts.first;
  if (route.has("at")) inspector.choose(Math.floor(Number(route.get("at"))), false);
  else if (first !== undefined && !asked) inspector.choose(first, false);
  return holder;
}

/**
 * The commands that show what the page does not.
 * @param {Call} call
 * @param {Extent} extent
 */
function commandsFor(call, extent) {
  const { number, setup } = call;
  // Enough for data that does not compress, before and after.
  const bytes = 4 * setup.extents.reduce((sum, own) => sum + own.size, 0);
  const needed = Math.min(LARGEST_BUDGET, Math.ceil(bytes / 1e7) * 10);
  const budget = (/** @type {string} */ option) =>
    needed * 1e6 > root.budget ? [option, `${needed}MB`] : [];
  const differing = root.edited ? [] : resultsThatDiffer(call.results, extent);
  const rivals = root.otherWord
    ? differing.map(() => `${root.otherWord} ${number}`)
    : differing.filter(({ device }) => /^[\w:.-]+$/.test(device)).map(({ device }) => `--device ${device}`);
  const dumps = [
    command("dump", number, extent.argument ?? ""),
    ...differing
      .filter(({ other_call: other }) => other)
      .map(
        ({ other_call: other, inputs_differ: inputs }) =>
          `clcap dump ${root.otherWord} ${other} ${extent.argument}${inputs ? " --before" : ""}`,
      ),
  ];
  return [
    ...(extent.argument === undefined ? [] : dumps.map((dump) => dump + setup.types)),
    command("view", number, ...budget("--budget")),
    ...(rivals.length
      ? [
          command(
            "diff",
            ...(root.otherWord ? [] : [number]),
            ...rivals,
            "--html",
            `call-${number}.html`,
            ...budget("--html-budget"),
          ) +
            setup.types +
            root.tolerance,
        ]
      : []),
  ];
}

/**
 * @param {Call} call
 * @param {number} index Of an extent.
 * @param {URLSearchParams} route
 */
export async function argumentView(call, index, route) {
  const extent = call.setup.extents[index];
  const { sequence, widths } = call.details;
  const { writer, reader } = await lineageOf(extent, sequence);
  const about = make(
    "p",
    "about",
    make("span", "", call.setup.arguments[extent.argument ?? -1]?.summary ?? size(extent.size)),
    make("span", "", make("span", "dim", "last written by "), writer),
    make("span", "", make("span", "dim", "next read by "), reader),
    link({ memory: extent.allocation, sequence }, "history"),
  );
  /** @type {ElementType} */
  const type = await record(extent.type);
  if (extent.size < type.size) return [about, notice(`It is smaller than one ${type.name}.`)];
  if (["queued", "rejected"].includes(stateOf(call.row)))
    return [about, notice("The kernel never started, so no contents were recorded.")];
  if (!call.portraits[index]) {
    const cause =
      stateOf(call.row) === "partial" ? "were not recorded, or are not in this page" : "are not in this page";
    return [
      about,
      notice(
        `The contents ${cause}. These commands show what the capture has:`,
        ...commandsFor(call, extent),
      ),
    ];
  }
  /** @type {Portrait} */
  const portrait = await record(call.portraits[index]);
  if (portrait.error)
    return [about, notice(`The contents could not be read: ${portrait.error}.`, command("verify"))];
  const sheet = await loadSheet(portrait, extent, type, widths[index][0]);
  const shortfall =
    !sheet.exact &&
    notice(
      `This is an overview: one real element stands for each ${sheet.tile}×${sheet.tile} tile. A tile with any NaN, Inf or ` +
        "difference shows it, and the counts are of all the data. For the rest:",
      ...commandsFor(call, extent),
    );
  const absent =
    resultsThatDiffer(call.results, extent).length > 0 &&
    !portrait.versions.some(({ compared }) => compared) &&
    notice(
      "Only the recorded values are here: those that differ did not fit in this page.",
      ...commandsFor(call, extent),
    );
  const hidden = portrait.versions
    .filter((version) => version.hidden)
    .map(({ label, base, hidden: bytes }) =>
      notice(
        `“${label}” differs from “${portrait.versions[base ?? 0].label}” in ${counted(bytes, "byte")} where ${type.name} ` +
          "has padding. They may be data, since the buffer is no array of that type or its layout depends on the device; " +
          "they show only when it is read as bytes.",
        ...(sheet.exact ? [] : [command("view", call.number, "--type", `${extent.argument}=byte`)]),
      ),
    );
  return [about, absent, ...hidden, shortfall, explorer(sheet, call.launch, widths[index][1], route)];
}
