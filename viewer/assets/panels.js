// Decides which pictures an argument gets, and the colour of each cell in them.

import {
  grey,
  heat,
  higher,
  INFINITY_COLOR,
  lower,
  NAN_COLOR,
  rgb,
  SAME_COLOR,
  UNSIGNED_COLOR,
} from "clcap/colors.js";
import { DIFFERS, INFINITE, NAN } from "clcap/sheet.js";

/** @import {Sheet, Version} from "clcap/sheet.js" */
/** @import {Component} from "clcap/scalars.js" */

/**
 * @typedef {object} Panel
 * @property {string} title
 * @property {Version} version
 * @property {Version} [base] For a difference.
 * @property {number} notable The marks that no zoom may hide.
 * @property {(cell: number) => number} value
 * @property {(cell: number) => number} color
 * @property {(value: number) => number} shade
 * @property {[number, number]} range
 * @property {boolean} whole Its values are integers.
 */

/** @typedef {{component: number, clipped: boolean}} Look The component is IN_COLOR for all channels at once. */
export const IN_COLOR = -1;

/** @param {Sheet} sheet */
export function colorChannels({ components }) {
  const channels = [..."rgb"].map((letter) => components.find(({ channel }) => channel === letter));
  return channels[0] && channels[1] ? channels : undefined;
}

/**
 * Versions with the same bytes as their base share its picture and its column.
 * @param {Sheet} sheet
 */
export function distinctVersions(sheet) {
  const distinct = sheet.versions.map((version) => ({ version, labels: [version.facts.label] }));
  for (const entry of [...distinct].reverse()) {
    const { base, differing, hidden } = entry.version.facts;
    if (base !== undefined && !differing && !hidden)
      distinct[base].labels.splice(1, 0, ...entry.labels.splice(0));
  }
  return distinct
    .filter(({ labels }) => labels.length)
    .map(({ version, labels }) => ({ version, title: labels.join(" = ") }));
}

/**
 * What the results found; or, if they found nothing, what the call changed.
 * @param {Sheet} sheet
 */
export function differingVersions(sheet) {
  const differing = sheet.versions.filter(({ facts }) => facts.differing);
  return differing.some(({ facts }) => facts.compared)
    ? differing.filter(({ facts }) => facts.compared)
    : differing;
}

/**
 * Of the finite values; if clipped, without the lowest and highest hundredth.
 * @param {Sheet} sheet
 * @param {((cell: number) => number)[]} readers
 * @param {boolean} clipped
 * @returns {[number, number]}
 */
function rangeOf(sheet, readers, clipped) {
  const MOST_SORTED = 100003;
  const step = clipped ? Math.ceil(sheet.cellCount / MOST_SORTED) | 1 : 1;
  const seen = [];
  let [least, most] = [Infinity, -Infinity];
  for (const read of readers)
    for (let cell = 0; cell < sheet.cellCount; cell += step) {
      const value = sheet.elementOf(cell) < sheet.elements ? read(cell) : NaN;
      if (!Number.isFinite(value)) continue;
      if (clipped) seen.push(value);
      if (value < least) least = value;
      if (value > most) most = value;
    }
  const sorted = Float64Array.from(seen).sort();
  const cut = Math.floor(sorted.length / 100);
  if (cut) return [sorted[cut], sorted[sorted.length - 1 - cut]];
  return least <= most ? [least, most] : [0, 0];
}

/**
 * @param {Sheet} sheet
 * @param {Version} version
 * @param {Component | undefined} component
 * @returns {(cell: number) => number}
 */
function readerOf({ type: { size } }, { cells }, component) {
  if (!component) return () => 0;
  const {
    offset,
    scalar: { read },
  } = component;
  return (cell) => read(cells, cell * size + offset);
}

/**
 * A device's values get the scale of those that they are compared with, so that equal values look equal.
 * @param {Sheet} sheet
 * @param {Version} version
 * @param {(Component | undefined)[]} shown
 * @param {boolean} clipped
 * @returns {[number, number]}
 */
function scaleOf(sheet, version, shown, clipped) {
  const reference = (version.facts.compared && sheet.baseOf(version)) || version;
  /** @type {(of: Version) => [number, number]} */
  const own = (of) =>
    rangeOf(
      sheet,
      shown.filter(Boolean).map((component) => readerOf(sheet, of, component)),
      clipped,
    );
  const [least, most] = own(reference);
  const { channel, scalar } = shown[0] ?? {};
  if (channel && !clipped && least >= 0 && scalar?.size === 1) return [0, 255];
  if (shown.length > 1 && !clipped && least >= 0 && most <= 1) return [0, 1];
  return least < most || reference === version ? [least, most] : own(version);
}

/**
 * @param {Sheet} sheet
 * @param {{version: Version, title: string}} entry
 * @param {Look} look
 * @returns {Panel}
 */
function valuePanel(sheet, { version, title }, { component, clipped }) {
  const shown = (component === IN_COLOR && colorChannels(sheet)) || [sheet.components[component]];
  const readers = shown.map((own) => readerOf(sheet, version, own));
  const range = scaleOf(sheet, version, shown, clipped);
  // Halved, since the span of doubles can overflow.
  const [least, span] = [range[0] / 2, range[1] / 2 - range[0] / 2];
  const ramp = shown[0]?.channel ? grey : heat;
  /** @type {(value: number) => number} */
  const shade = (value) => ramp((value / 2 - least) / span);
  const [red, green, blue] = readers;
  /** @type {(cell: number) => number} */
  const plain = green
    ? (cell) => rgb(shade(red(cell)) & 255, shade(green(cell)) & 255, shade(blue(cell)) & 255)
    : (cell) => shade(red(cell));
  const { marks } = version;
  return {
    title,
    version,
    notable: NAN | INFINITE,
    value: green ? (cell) => Math.round(((red(cell) + green(cell) + blue(cell)) / 3) * 1e4) / 1e4 : red,
    color: (cell) => (marks[cell] & NAN ? NAN_COLOR : marks[cell] & INFINITE ? INFINITY_COLOR : plain(cell)),
    shade,
    range,
    whole: !shown[0]?.scalar.float,
  };
}

/**
 * Shows the largest difference in any component, so that none hides behind the chosen one.
 * @param {Sheet} sheet
 * @param {Version} version
 * @returns {Panel}
 */
function differencePanel(sheet, version) {
  const base = sheet.baseOf(version) ?? version;
  const { marks } = version;
  const { components, type } = sheet;
  /** @param {number} cell */
  const value = (cell) => {
    let largest = marks[cell] & DIFFERS ? 0 : NaN;
    for (let i = 0; !Number.isNaN(largest) && i < components.length; i++) {
      const { scalar, offset } = components[i];
      const difference = scalar.minus(version.cells, base.cells, cell * type.size + offset);
      if (!(Math.abs(difference) <= Math.abs(largest))) largest = difference;
    }
    return largest;
  };
  const range = rangeOf(sheet, [value], false);
  const most = Math.max(...range.map(Math.abs));
  /** @type {(difference: number) => number} */
  const shade = (difference) => {
    if (!Number.isFinite(difference)) return NAN_COLOR;
    return difference
      ? (difference < 0 ? lower : higher)(Math.sqrt(Math.abs(difference) / most))
      : UNSIGNED_COLOR;
  };
  return {
    title: `${version.facts.label} − ${base.facts.label}`,
    version,
    base,
    notable: DIFFERS,
    value,
    color: (cell) => (marks[cell] & DIFFERS ? shade(value(cell)) : SAME_COLOR),
    shade,
    range: [range[0] < 0 ? -most : 0, range[1] > 0 ? most : 0],
    whole: sheet.components.every(({ scalar }) => !scalar.float),
  };
}

/**
 * @param {Sheet} sheet
 * @param {Look} look
 */
export function panelsOf(sheet, look) {
  return [
    ...distinctVersions(sheet).map((entry) => valuePanel(sheet, entry, look)),
    ...differingVersions(sheet).map((version) => differencePanel(sheet, version)),
  ];
}
