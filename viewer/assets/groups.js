// Which work-group an element belongs to, supposing that work-items and elements are in the same order.

/** @import {Sheet} from "clcap/sheet.js" */

/** @typedef {{run: number} | {width: number, height: number}} GroupShape In elements. */

/**
 * @param {Launch} launch
 * @param {Sheet} sheet
 * @returns {GroupShape | string} Or why there is none.
 */
export function groupShape({ global, local }, { elements, width, height, extent }) {
  if (!global || !local) return "The program left the work-group size to the driver";
  const [columns, rows = 1, layers = 1] = global;
  /** @type {(have: number, items: number, group: number) => number} */
  const share = (have, items, group) => {
    if (have * group === items) return 1;
    return have < items / 2 && have < items - group ? 0 : group * Math.max(1, Math.round(have / items));
  };
  const shape =
    rows * layers === 1
      ? { run: share(elements, columns, local[0]) }
      : {
          width: share(extent.image?.[0] ?? width, columns, local[0]),
          height: share(height, rows * layers, local[1]),
        };
  return Object.values(shape).every((side) => side > 0)
    ? shape
    : "The buffer has far fewer elements than the NDRange has work-items";
}

/**
 * @param {GroupShape} shape
 * @param {number} element
 * @param {number} width Of the sheet.
 */
export function groupOf(shape, element, width) {
  if ("run" in shape) return String(Math.floor(element / shape.run));
  return `(${Math.floor((element % width) / shape.width)}, ${Math.floor(element / width / shape.height)})`;
}

/**
 * The borders within a window of elements, each as x and y of its two ends. None where they would be so close
 * as to cover the picture.
 * @param {GroupShape} shape
 * @param {number} width Of the sheet.
 * @param {{left: number, top: number, right: number, bottom: number}} window
 * @param {number} scale Pixels for an element.
 */
export function groupBorders(shape, width, { left, top, right, bottom }, scale) {
  const CLOSEST = 5;
  /** @type {number[][]} */
  const lines = [];
  const aligned = "run" in shape && (width % shape.run === 0 || shape.run % width === 0);
  if ("run" in shape && !aligned) {
    if (Math.max(1, shape.run / width) * scale < CLOSEST) return lines;
    for (
      let start = Math.ceil(((top - 1) * width) / shape.run) * shape.run;
      start < bottom * width;
      start += shape.run
    ) {
      const [x, y] = [start % width, Math.floor(start / width)];
      lines.push([0, y + 1, x, y + 1], [x, y + 1, x, y], [x, y, width, y]);
    }
    return lines;
  }
  const box =
    "run" in shape ? { width: Math.min(width, shape.run), height: Math.max(1, shape.run / width) } : shape;
  if (box.width * scale >= CLOSEST)
    for (let x = Math.ceil(left / box.width) * box.width; x < right; x += box.width)
      lines.push([x, top, x, bottom]);
  if (box.height * scale >= CLOSEST)
    for (let y = Math.ceil(top / box.height) * box.height; y < bottom; y += box.height)
      lines.push([left, y, right, y]);
  return lines;
}
