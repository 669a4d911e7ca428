// Draws one panel. Where several cells share a pixel, a notable one wins it; a few lone ones also get rings.

import { clamp, prepare, themeColor } from "clcap/canvas.js";
import { isLight } from "clcap/colors.js";
import { make } from "clcap/dom.js";
import { groupBorders } from "clcap/groups.js";
import { NAN } from "clcap/sheet.js";
import { roughly } from "clcap/words.js";

/** @import {Panel} from "clcap/panels.js" */
/** @import {Viewport} from "clcap/viewport.js" */

const MOST_RINGS = 24;
const SMALL_CELL = 6;
const LEGIBLE_INTEGER = 28;
const LEGIBLE_REAL = 48;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Panel} panel
 * @param {Viewport} viewport
 * @returns {number[]} The notable cells in sight, up to one more than get rings.
 */
function drawCells(context, { color, notable, version: { marks } }, { sheet, scale, window, x, y }) {
  const { tile, columns, cellCount } = sheet;
  const [left, top] = [window.left, window.top].map((edge) => Math.floor(edge / tile));
  const [right, bottom] = [window.right, window.bottom].map((edge) => Math.ceil(edge / tile));
  const [across, down] = [right - left, bottom - top];
  const side = scale * tile;
  // No more pixels than the screen has for it, so that scaling drops none.
  const [width, height] = [across, down].map((cells) =>
    clamp(Math.floor(cells * side * devicePixelRatio), 1, cells),
  );
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  for (let pixel = 0; pixel < pixels.length; pixel++) {
    const row = top + Math.floor((Math.floor(pixel / width) * down) / height);
    const cell = row * columns + left + Math.floor(((pixel % width) * across) / width);
    if (cell < cellCount && sheet.elementOf(cell) < sheet.elements) pixels[pixel] = color(cell);
  }
  const claims = new Uint8Array(pixels.length);
  const found = [];
  for (let row = 0; row < down; row++) {
    const line = Math.floor((row * height) / down) * width;
    const start = (top + row) * columns + left;
    for (let cell = start, end = Math.min(cellCount, start + across); cell < end; cell++) {
      if (!(marks[cell] & notable)) continue;
      const pixel = line + Math.floor(((cell - start) * width) / across);
      const claim = marks[cell] & NAN ? 2 : 1;
      if (claim > claims[pixel]) [pixels[pixel], claims[pixel]] = [color(cell), claim];
      if (found.length <= MOST_RINGS) found.push(cell);
    }
  }
  const source = make("canvas", { width, height });
  source.getContext("2d")?.putImageData(image, 0, 0);
  context.imageSmoothingEnabled = false;
  const [wide, tall] = [Math.max(1, across * side), Math.max(1, down * side)];
  context.drawImage(source, (left * tile - x) * scale, (top * tile - y) * scale, wide, tall);
  return found;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Panel} panel
 * @param {Viewport} viewport
 */
function drawNumbers(context, panel, viewport) {
  const { sheet, window, scale } = viewport;
  context.font = `12px ${themeColor("mono")}`;
  context.textAlign = "center";
  context.textBaseline = "middle";
  for (let row = window.top; row < window.bottom; row++)
    for (
      let cell = row * sheet.width + window.left;
      cell < Math.min(sheet.elements, row * sheet.width + window.right);
      cell++
    ) {
      if (panel.base && !(panel.version.marks[cell] & panel.notable)) continue;
      const [x, y] = viewport.pixelOf(cell);
      context.fillStyle = isLight(panel.color(cell)) ? "#000" : "#fff";
      context.fillText(roughly(panel.value(cell)).replace("Infinity", "Inf"), x, y, scale - 4);
    }
}

/**
 * Strokes the path in white edged with black, which shows on any data.
 * @param {CanvasRenderingContext2D} context
 * @param {number} width
 * @param {number} opacity
 */
function strokeTwice(context, width, opacity) {
  context.lineWidth = width + 2;
  context.strokeStyle = `rgb(0 0 0 / ${opacity / 2})`;
  context.stroke();
  context.lineWidth = width;
  context.strokeStyle = `rgb(255 255 255 / ${opacity})`;
  context.stroke();
  context.beginPath();
}

/**
 * @param {HTMLCanvasElement} canvas
 * @param {Panel} panel
 * @param {Viewport} viewport
 * @param {{groups?: import("clcap/groups.js").GroupShape, cursor?: number}} extras
 */
export function drawPicture(canvas, panel, viewport, { groups, cursor }) {
  const { sheet, scale, x, y } = viewport;
  const context = prepare(canvas, viewport.width, viewport.height);
  const found = drawCells(context, panel, viewport);
  if (scale >= (panel.whole ? LEGIBLE_INTEGER : LEGIBLE_REAL) && sheet.tile === 1)
    drawNumbers(context, panel, viewport);
  for (const [x0, y0, x1, y1] of groups ? groupBorders(groups, sheet.width, viewport.window, scale) : []) {
    context.moveTo(Math.floor((x0 - x) * scale) + 0.5, Math.floor((y0 - y) * scale) + 0.5);
    context.lineTo(Math.floor((x1 - x) * scale) + 0.5, Math.floor((y1 - y) * scale) + 0.5);
  }
  strokeTwice(context, 1, clamp(scale / 6, 0.18, 0.6));
  for (const cell of found.length <= MOST_RINGS && scale * sheet.tile < SMALL_CELL ? found : []) {
    const [middle, centre] = viewport.pixelOf(sheet.elementOf(cell));
    context.moveTo(middle + 10, centre);
    context.arc(middle, centre, 10, 0, 2 * Math.PI);
  }
  if (cursor !== undefined) {
    const [middle, centre] = viewport.pixelOf(cursor);
    const side = Math.max(10, scale - 2);
    context.rect(middle - side / 2, centre - side / 2, side, side);
  }
  strokeTwice(context, 1.5, 1);
}
