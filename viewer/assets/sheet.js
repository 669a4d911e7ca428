// The versions of one argument's memory, as cells in rows. A cell is one element; or, where the page has only an
// overview, a square tile of them for which one real element stands.

import { componentsOf, SCALARS } from "clcap/scalars.js";
import { numbersPiece, piece, root } from "clcap/store.js";

// Those of enum mark in viewer/page/overview.h.
export const NAN = 1;
export const INFINITE = 2;
export const DIFFERS = 4;

/**
 * @typedef {object} Version
 * @property {PortraitVersion} facts
 * @property {DataView} cells
 * @property {Uint8Array} marks For each cell.
 * @property {Map<number, Uint8Array>} chunks The exact parts of a version that is not whole.
 */

/**
 * @param {PortraitVersion} facts
 * @param {Extent} extent
 */
async function wholeBytes(facts, extent) {
  const bytes = new Uint8Array(extent.size);
  /** @type {(chunk: [number, Piece]) => Promise<void>} */
  const place = async ([index, offset]) => {
    const start = index * root.chunk - extent.offset;
    bytes.set((await piece(offset)).subarray(Math.max(0, -start), extent.size - start), Math.max(0, start));
  };
  await Promise.all(facts.chunks.map(place));
  return bytes;
}

/**
 * @param {Portrait} portrait
 * @param {Extent} extent
 * @param {ElementType} type
 * @param {number} width
 */
export async function loadSheet(portrait, extent, type, width) {
  const { overview } = portrait;
  /** @type {Map<string, Promise<Uint8Array>>} */
  const wholes = new Map();
  const versions = portrait.versions.map(async (facts, i) => {
    const layer = overview?.layers[i];
    const key = facts.chunks.join();
    const loading = layer ? piece(layer.samples) : (wholes.get(key) ?? wholeBytes(facts, extent));
    wholes.set(key, loading);
    /** @type {Version["chunks"]} */
    const chunks = new Map();
    for (const [index, offset] of layer ? facts.chunks : []) chunks.set(index, await piece(offset));
    const marks = layer ? await piece(layer.marks) : new Uint8Array();
    return { facts, cells: new DataView((await loading).buffer), marks, chunks };
  });
  const tiling = overview && { tile: overview.tile, picks: await numbersPiece(overview.picks) };
  return new Sheet(extent, await Promise.all(versions), type, width, tiling);
}

export class Sheet {
  /**
   * @param {Extent} extent
   * @param {Version[]} versions
   * @param {ElementType} type
   * @param {number} width In elements.
   * @param {{tile: number, picks: Float64Array}} [tiling]
   */
  constructor(extent, versions, type, width, tiling) {
    this.extent = extent;
    this.type = type;
    this.components = componentsOf(type);
    this.elements = Math.floor(extent.size / type.size);
    this.width = width;
    this.picks = tiling?.picks;
    this.tile = tiling?.tile ?? 1;
    this.cellCount = this.picks?.length ?? this.elements;
    this.versions = versions;
    if (!tiling) this.versions = versions.map((version) => ({ ...version, marks: this.#marksOf(version) }));
  }

  get exact() {
    return !this.picks;
  }

  get height() {
    return Math.ceil(this.elements / this.width);
  }

  /** Of cells. */
  get columns() {
    return Math.ceil(this.width / this.tile);
  }

  /**
   * The same bytes as another type; only for an exact sheet.
   * @param {ElementType} type
   */
  readAs(type) {
    const width = Math.max(1, Math.round((this.width * this.type.size) / type.size));
    const sheet = new Sheet(this.extent, this.versions, type, width);
    for (const version of sheet.versions) {
      const { facts, marks } = version;
      /** @type {(mark: number) => number} */
      const marked = (mark) => marks.reduce((sum, own) => sum + (own & mark ? 1 : 0), 0);
      // What was padding may be a value now, and what differed may be past the last whole element.
      version.facts = {
        ...facts,
        nans: marked(NAN),
        infinities: marked(INFINITE),
        differing: marked(DIFFERS),
        hidden: facts.hidden || facts.differing,
        lowest: undefined,
        highest: undefined,
        first: undefined,
        worst: undefined,
      };
    }
    return sheet;
  }

  /** @param {Version} version */
  baseOf(version) {
    return version.facts.base === undefined ? undefined : this.versions[version.facts.base];
  }

  /** @param {number} element */
  cellOf(element) {
    const { width, tile } = this;
    return Math.floor(element / width / tile) * this.columns + Math.floor((element % width) / tile);
  }

  /**
   * The element that a cell is, or that stands for it. Past the end of the last row, there is no such element.
   * @param {number} cell
   */
  elementOf(cell) {
    if (!this.picks) return cell;
    return (
      (Math.floor(cell / this.columns) * this.width + (cell % this.columns)) * this.tile + this.picks[cell]
    );
  }

  /**
   * An element's exact bytes, if the page has them.
   * @param {Version} version
   * @param {number} element
   */
  bytesOf(version, element) {
    const { size } = this.type;
    const cell = this.cellOf(element);
    if (this.elementOf(cell) === element) return new DataView(version.cells.buffer, cell * size, size);
    const bytes = new Uint8Array(size);
    for (let done = 0; done < size;) {
      const at = this.extent.offset + element * size + done;
      const part = version.chunks
        .get(Math.floor(at / root.chunk))
        ?.subarray(at % root.chunk)
        .subarray(0, size - done);
      if (!part?.length) return undefined;
      bytes.set(part, done);
      done += part.length;
    }
    return new DataView(bytes.buffer);
  }

  /** @param {Version} version */
  #marksOf(version) {
    const marks = new Uint8Array(this.elements);
    const { size, fields } = this.type;
    const { cells } = version;
    const other = this.baseOf(version)?.cells;
    for (const { scalar, offset, count } of fields) {
      const { read, float, size: step } = SCALARS[scalar];
      for (let at = offset; float && at < offset + count * step; at += step)
        for (let element = 0; element < marks.length; element++) {
          const value = read(cells, element * size + at);
          if (!Number.isFinite(value)) marks[element] |= Number.isNaN(value) ? NAN : INFINITE;
        }
      if (other && other.buffer !== cells.buffer)
        for (let element = 0; element < marks.length; element++)
          if (bytesDiffer(cells, other, element * size + offset, count * step)) marks[element] |= DIFFERS;
    }
    return marks;
  }
}

/**
 * @param {DataView} a
 * @param {DataView} b
 * @param {number} at
 * @param {number} length
 */
export function bytesDiffer(a, b, at, length) {
  for (let i = at; i < at + length; i++) if (a.getUint8(i) !== b.getUint8(i)) return true;
  return false;
}
