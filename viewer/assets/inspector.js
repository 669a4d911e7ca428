// The pictures and the table of one sheet, which share a viewport and a cursor.

import { clamp, followPointer, onNextFrame } from "clcap/canvas.js";
import { fill, make } from "clcap/dom.js";
import { figure } from "clcap/figure.js";
import { groupOf } from "clcap/groups.js";
import { drawPicture } from "clcap/picture.js";
import { amend } from "clcap/route.js";
import { readout, subscript, ValueTable } from "clcap/values.js";
import { Viewport } from "clcap/viewport.js";

/** @import {Panel} from "clcap/panels.js" */
/** @import {Sheet} from "clcap/sheet.js" */

export class Inspector {
  /** @type {number | undefined} */
  cursor;
  /** @type {import("clcap/groups.js").GroupShape | undefined} */
  groups;
  /** @type {ReturnType<typeof figure>[]} */
  #figures = [];
  #pictures = make("div", "pictures");
  #readout = make("p", { className: "readout", role: "status" });
  redraw = onNextFrame(() => this.#draw());

  /** @param {Sheet} sheet */
  constructor(sheet) {
    this.sheet = sheet;
    this.viewport = new Viewport(sheet);
    this.table = new ValueTable(
      sheet,
      (element) => this.choose(element),
      (direction) => this.seek(direction),
    );
    this.element = make("div", "", this.#pictures, this.#readout, this.table.element);
    this.table.show(undefined);
    this.#read(undefined);
    new ResizeObserver(this.redraw).observe(this.#pictures);
  }

  /** @param {Panel[]} panels */
  show(panels) {
    this.#figures = panels.map((panel) => figure(this.sheet, panel));
    for (const { canvas, panel } of this.#figures) this.#listen(canvas, panel);
    fill(
      this.#pictures,
      this.#figures.map(({ element }) => element),
    );
    this.redraw();
  }

  /**
   * @param {number} element
   * @param {boolean} remember In the page's address.
   */
  choose(element, remember = true) {
    this.cursor = clamp(element || 0, 0, this.sheet.elements - 1);
    if (this.viewport.scale) this.viewport.reveal(this.cursor);
    this.table.show(this.cursor);
    this.#read(this.cursor);
    this.redraw();
    if (remember) amend({ at: this.cursor });
  }

  /**
   * Moves to the next cell that differs in a result, or is not finite; if there is none, to one that changed.
   * @param {number} direction
   */
  seek(direction) {
    const { cellCount } = this.sheet;
    const panels = this.#figures.map(({ panel }) => panel);
    const start = this.cursor === undefined ? (direction > 0 ? -1 : 0) : this.sheet.cellOf(this.cursor);
    for (const searched of [panels.filter(({ base, version }) => !base || version.facts.compared), panels])
      for (let distance = 1; distance <= cellCount; distance++) {
        const cell = (start + direction * distance + cellCount) % cellCount;
        if (searched.some(({ version, notable }) => version.marks[cell] & notable))
          return this.choose(this.sheet.elementOf(cell));
      }
  }

  /**
   * After a change of the borders, or of the sheet's width.
   * @param {Inspector["groups"]} groups
   */
  rearrange(groups) {
    this.groups = groups;
    this.#read(this.cursor);
    this.redraw();
  }

  /** @param {number} factor 0 fits the whole sheet. */
  zoom(factor) {
    const { viewport, cursor } = this;
    if (cursor !== undefined) viewport.reveal(cursor);
    viewport.zoom(factor, ...(cursor === undefined ? [] : viewport.pixelOf(cursor)));
    this.redraw();
  }

  #draw() {
    const width = this.#figures[0]?.canvas.clientWidth;
    if (!width) return;
    this.viewport.resize(width);
    for (const { canvas, panel } of this.#figures) drawPicture(canvas, panel, this.viewport, this);
    this.#pictures.dataset.scale = String(this.viewport.scale);
  }

  /** @param {number | undefined} element */
  #read(element) {
    const { sheet, groups } = this;
    if (element === undefined)
      return fill(
        this.#readout,
        make("span", "dim", "Point at a picture for exact values; click to find them in the table."),
      );
    const place = [
      !sheet.extent.image &&
        sheet.height > 1 &&
        `x ${element % sheet.width}, y ${Math.floor(element / sheet.width)}`,
      groups && `work-group ${groupOf(groups, element, sheet.width)}`,
    ].filter(Boolean);
    const name = make("code", "name", `${sheet.extent.label}${subscript(sheet, element)}`);
    fill(this.#readout, name, readout(sheet, element), make("span", "dim", place.join("; ")));
  }

  /**
   * The element at a pixel. Where cells are too small to aim at, a notable one nearby is meant.
   * @param {Panel} panel
   * @param {number} x
   * @param {number} y
   */
  #aim({ version: { marks }, notable }, x, y) {
    const REACH = 4;
    const { sheet, viewport } = this;
    const element = viewport.elementAt(x, y);
    if (element === undefined) return undefined;
    const { columns, tile } = sheet;
    const reach = Math.min(64, Math.floor(REACH / (viewport.scale * tile)));
    const aimed = sheet.cellOf(element);
    let best = { cell: aimed, distance: Infinity };
    for (let dy = -reach; dy <= reach; dy++)
      for (
        let dx = Math.max(-reach, -(aimed % columns));
        dx <= reach && (aimed % columns) + dx < columns;
        dx++
      ) {
        const cell = aimed + dy * columns + dx;
        if (marks[cell] & notable && Math.hypot(dx, dy) < best.distance)
          best = { cell, distance: Math.hypot(dx, dy) };
      }
    const held = best.distance === Infinity && sheet.bytesOf(sheet.versions[0], element);
    return held ? element : sheet.elementOf(best.cell);
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {Panel} panel
   */
  #listen(canvas, panel) {
    const { viewport, sheet } = this;
    followPointer(canvas, {
      drag: (dx, dy) => {
        viewport.pan(dx, dy);
        this.redraw();
      },
      click: (x, y) => {
        const element = this.#aim(panel, x, y);
        if (element !== undefined) this.choose(element);
      },
      hover: (x, y) => this.#read(this.#aim(panel, x, y) ?? this.cursor),
    });
    canvas.onpointerleave = () => this.#read(this.cursor);
    // A bare wheel scrolls the page, unless the picture was clicked.
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey && document.activeElement !== canvas) return;
      event.preventDefault();
      viewport.zoom(2 ** (-event.deltaY / 200), event.offsetX, event.offsetY);
      this.redraw();
    };
    canvas.onkeydown = (event) => {
      /** @type {Record<string, number>} */
      const moves = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -sheet.columns, ArrowDown: sheet.columns };
      if (!moves[event.key] || event.altKey) return;
      event.preventDefault();
      const cell = this.cursor === undefined ? 0 : sheet.cellOf(this.cursor) + moves[event.key];
      if (cell >= 0 && cell < sheet.cellCount) this.choose(sheet.elementOf(cell));
    };
  }
}
