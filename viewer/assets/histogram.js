// The histogram under a picture. Its bars have the picture's colours, so it is also the legend.

import { clamp } from "clcap/canvas.js";
import { css } from "clcap/colors.js";
import { make } from "clcap/dom.js";
import { counted, roughly } from "clcap/words.js";

const MOST_BINS = 48;

/**
 * @param {import("clcap/sheet.js").Sheet} sheet
 * @param {import("clcap/panels.js").Panel} panel
 */
export function histogram(sheet, { range: [least, most], value, shade, whole }) {
  // Each bin of integers holds as many of them, or the bars would show a pattern that the data has not.
  const integers = whole && most - least < 2 ** 40 ? most - least + 1 : 0;
  const step = integers ? Math.ceil(integers / MOST_BINS) : most / MOST_BINS - least / MOST_BINS;
  const counts = new Float64Array(integers ? Math.ceil(integers / step) : step ? MOST_BINS : 1);
  for (let cell = 0; cell < sheet.cellCount; cell++) {
    const own = sheet.elementOf(cell) < sheet.elements ? value(cell) : NaN;
    if (Number.isFinite(own)) counts[clamp(Math.floor((own - least) / step) || 0, 0, counts.length - 1)]++;
  }
  const tallest = Math.max(1, ...counts);
  const bars = Array.from(counts, (n, bin) => {
    const from = least + bin * step;
    const to = integers ? from + step - 1 : from + step;
    const bar = make("i", "");
    bar.style.height = n ? `max(2px, ${100 * Math.sqrt(n / tallest)}%)` : "0";
    const title = `${roughly(from)}${to > from ? ` to ${roughly(to)}` : ""}: ${counted(n, sheet.exact ? "element" : "sample")}`;
    const column = make("span", { title }, bar);
    column.style.setProperty("--shade", css(shade(from / 2 + to / 2)));
    return column;
  });
  const label = `Histogram from ${roughly(least)} to ${roughly(most)}`;
  return make(
    "div",
    "histogram",
    make("div", { className: "bars", role: "img", ariaLabel: label }, bars),
    make(
      "div",
      "axis",
      make("span", "", roughly(least)),
      !sheet.exact && make("span", "", "of the samples"),
      make("span", "", roughly(most)),
    ),
  );
}
