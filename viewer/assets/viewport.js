// The part of a sheet that its pictures show; they all pan and zoom together.

import { clamp } from "clcap/canvas.js";

/** @import {Sheet} from "clcap/sheet.js" */

const LARGEST_SCALE = 96;
const LARGEST_FIT = 64;
const LOWEST = 32;
const TALLEST = 420;
/** A flat picture grows to this as it is zoomed. */
const TALLEST_ZOOMED = 280;

export class Viewport {
  /** The top left corner, in elements. */
  x = 0;
  y = 0;
  /** Pixels for an element. */
  scale = 0;
  /** In pixels. */
  width = 0;
  height = 0;
  #fit = 0;

  /** @param {Sheet} sheet */
  constructor(sheet) {
    this.sheet = sheet;
  }

  /** The sheet's size in elements, up to whole tiles, so that the last ones are not cut to nothing. */
  get #reach() {
    const { width, height, tile } = this.sheet;
    return [width, height].map((side) => Math.ceil(side / tile) * tile);
  }

  /** @param {number} width */
  resize(width) {
    const zoomed = this.scale > this.#fit;
    const [columns, rows] = this.#reach;
    this.#fit = Math.min(LARGEST_FIT, width / columns, TALLEST / rows);
    this.width = width;

    this.zoom(zoomed ? 1 : 0);
  }

  /**
   * @param {number} factor 0 fits the whole sheet.
   * @param {number} x The pixel that stays where it is.
   * @param {number} y
   */
  zoom(factor, x = this.width / 2, y = this.height / 2) {
    const scale = clamp(this.scale * factor, this.#fit, LARGEST_SCALE);
    const before = this.scale || scale;
    this.scale = scale;
    const [, rows] = this.#reach;
    this.height = Math.ceil(clamp(rows * scale, LOWEST, Math.max(rows * this.#fit, TALLEST_ZOOMED)));
    this.pan(x - (x * scale) / before, y - (y * scale) / before);
  }

  /**
   * @param {number} dx In pixels.
   * @param {number} dy
   */
  pan(dx, dy) {
    const { scale } = this;
    const [columns, rows] = this.#reach;
    this.x = clamp(this.x - dx / scale, 0, columns - this.width / scale);
    this.y = clamp(this.y - dy / scale, 0, rows - this.height / scale);
  }

  /**
   * The pixel in the middle of an element.
   * @param {number} element
   */
  pixelOf(element) {
    const { width } = this.sheet;
    return [
      ((element % width) + 0.5 - this.x) * this.scale,
      (Math.floor(element / width) + 0.5 - this.y) * this.scale,
    ];
  }

  /** @param {number} element Moves it to the middle if it is out of sight. */
  reveal(element) {
    const [x, y] = this.pixelOf(element);
    if (x < 0 || y < 0 || x > this.width || y > this.height)
      this.pan(this.width / 2 - x, this.height / 2 - y);
  }

  /**
   * @param {number} x In pixels.
   * @param {number} y
   * @returns {number | undefined}
   */
  elementAt(x, y) {
    const { width, elements } = this.sheet;
    const column = Math.floor(this.x + x / this.scale);
    const element = Math.floor(this.y + y / this.scale) * width + column;
    return column >= 0 && column < width && element >= 0 && element < elements ? element : undefined;
  }

  /** The elements in sight. */
  get window() {
    return {
      left: Math.floor(this.x),
      top: Math.floor(this.y),
      right: Math.min(this.sheet.width, Math.ceil(this.x + this.width / this.scale)),
      bottom: Math.min(this.sheet.height, Math.ceil(this.y + this.height / this.scale)),
    };
  }
}
