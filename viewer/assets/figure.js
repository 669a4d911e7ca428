// The frame of one picture: its title, its counts and its histogram.

import { css, INFINITY_COLOR, NAN_COLOR } from "clcap/colors.js";
import { make } from "clcap/dom.js";
import { histogram } from "clcap/histogram.js";
import { DIFFERS } from "clcap/sheet.js";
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
 * @param {Sheet} sheet
 * @param {Panel} panel
 */
function caption(sheet, panel) {
  const { nans, infinities, differing, lowest, highest } = panel.version.facts;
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
 */
export function figure(sheet, panel) {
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
    make("p", "counts", caption(sheet, panel)),
  );
  return { element, canvas, panel };
}
