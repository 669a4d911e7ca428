// The frame of one picture: its title, its counts and its histogram.

import { css, INFINITY_COLOR, NAN_COLOR } from "clcap/colors.js";
import { make } from "clcap/dom.js";
import { histogram } from "clcap/histogram.js";
import { DIFFERS, INFINITE, NAN } from "clcap/sheet.js";
import { count } from "clcap/words.js";

/** @import {Panel} from "clcap/panels.js" */
/** @import {Sheet} from "clcap/sheet.js" */

/**
 * @param {number} color
 * @param {string} text
 */
function key(color, text) {
  const swatch = make("i", "swatch");
  swatch.style.background = css(color);
  return make("span", "", swatch, text);
}

/**
 * The counts that clcap made of all the data; for memory read as another type, those of the marks.
 * @param {Panel} panel
 * @param {boolean} declared
 */
function countsOf({ version: { facts, marks } }, declared) {
  /** @type {(mark: number) => number} */
  const marked = (mark) => marks.reduce((sum, own) => sum + (own & mark ? 1 : 0), 0);
  if (declared) return facts;
  return {
    nans: marked(NAN),
    infinities: marked(INFINITE),
    differing: marked(DIFFERS),
    lowest: undefined,
    highest: undefined,
  };
}

/**
 * @param {Sheet} sheet
 * @param {Panel} panel
 * @param {boolean} declared Whether the sheet has the argument's own type.
 */
function caption(sheet, panel, declared) {
  const { nans, infinities, differing, lowest, highest } = countsOf(panel, declared);
  if (panel.base) {
    const verb = panel.version.facts.compared ? (differing === 1 ? "differs" : "differ") : "changed";
    const special = panel.version.marks.some(
      (mark, cell) => mark & DIFFERS && !Number.isFinite(panel.value(cell)),
    );
    return [
      make("span", "", `${count(differing)} of ${count(sheet.elements)} ${verb}`),
      special && key(NAN_COLOR, "with NaN or Inf"),
    ];
  }
  return [
    lowest && sheet.components.length > 1 && make("span", "dim", "all components:"),
    lowest &&
      make(
        "span",
        "",
        lowest === highest
          ? `${nans || infinities ? "otherwise " : ""}all ${lowest}`
          : `${lowest} to ${highest}`,
      ),
    nans > 0 && key(NAN_COLOR, `${count(nans)} NaN`),
    infinities > 0 && key(INFINITY_COLOR, `${count(infinities)} Inf`),
  ];
}

/**
 * @param {Sheet} sheet
 * @param {Panel} panel
 * @param {boolean} declared
 */
export function figure(sheet, panel, declared) {
  const canvas = make("canvas", {
    tabIndex: 0,
    role: "img",
    ariaLabel: `${panel.title}; the arrow keys move through it`,
  });
  const element = make(
    "figure",
    panel.base ? "difference" : "",
    make("figcaption", { title: panel.title }, panel.title),
    canvas,
    histogram(sheet, panel),
    make("p", "counts", caption(sheet, panel, declared)),
  );
  return { element, canvas, panel };
}
