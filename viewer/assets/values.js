// Exact values as text: those under the pointer, and the table.

import { button, fill, make } from "clcap/dom.js";
import { distinctVersions } from "clcap/panels.js";
import { bytesDiffer } from "clcap/sheet.js";
import { count } from "clcap/words.js";

/** @import {Sheet, Version} from "clcap/sheet.js" */

const PAGE_ROWS = 16;
const MOST_IN_A_LINE = 8;

/**
 * "[12]", or for an image "(3, 4)", as the terminal has it.
 * @param {Sheet} sheet
 * @param {number} element
 */
export function subscript({ extent: { image, size }, type }, element) {
  const stride = image ? size / image[1] / image[2] / type.size : 0;
  if (!image || !Number.isInteger(stride)) return `[${element}]`;
  const [, rows, slices] = image;
  const row = Math.floor(element / stride);
  return `(${[element % stride, row % rows, Math.floor(row / rows)].slice(0, slices > 1 ? 3 : rows > 1 ? 2 : 1).join(", ")})`;
}

/**
 * Each component of an element, with a class for how it stands; or nothing, if the page does not have it.
 * @param {Sheet} sheet
 * @param {Version} version
 * @param {number} element
 */
function valuesOf(sheet, version, element) {
  const bytes = sheet.bytesOf(version, element);
  const base = sheet.baseOf(version);
  const other = base && sheet.bytesOf(base, element);
  return (
    bytes &&
    sheet.components.map(({ scalar, offset }) => {
      const value = scalar.read(bytes, offset);
      const differs = other && bytesDiffer(bytes, other, offset, scalar.size);
      const kinds = [
        differs && (version.facts.compared ? "differs" : "changed"),
        !Number.isFinite(value) && (Number.isNaN(value) ? "nan" : "infinite"),
      ];
      return { text: scalar.text(bytes, offset), className: kinds.filter(Boolean).join(" ") };
    })
  );
}

/**
 * @param {Sheet} sheet
 * @param {number} element
 */
export function readout(sheet, element) {
  return distinctVersions(sheet).map(({ version, title }) => {
    const values = valuesOf(sheet, version, element) ?? [{ text: "not in this page", className: "dim" }];
    const parts = values
      .slice(0, MOST_IN_A_LINE)
      .flatMap(({ text, className }, i) => [i > 0 && ", ", make("span", className, text)]);
    return make(
      "span",
      "reading",
      make("span", "dim", `${title} `),
      make("code", "", parts, values.length > MOST_IN_A_LINE && ", …"),
    );
  });
}

/** A page of elements, with a column for each component of each version. */
export class ValueTable {
  element = make("section", "values");
  #body = make("tbody", "");
  #index = make("input", { type: "number", min: "0", name: "element" });
  #span = make("span", "dim");
  #first = 0;

  /**
   * @param {Sheet} sheet
   * @param {(element: number) => void} choose
   * @param {(direction: number) => void} seek
   */
  constructor(sheet, choose, seek) {
    this.sheet = sheet;
    this.choose = choose;
    this.versions = distinctVersions(sheet);
    const { components, type } = sheet;
    const names = components.map(({ name }) => name);
    const unnamed = type.fields.reduce((sum, field) => sum + field.count, 0) - names.length;
    const titles = this.versions.map(({ title }) =>
      make("th", { className: "start", colSpan: names.length }, title),
    );
    const fields = this.versions.flatMap(() => names.map((name, i) => make("th", i ? "" : "start", name)));
    const head = make(
      "thead",
      "",
      make("tr", "", make("th", "", "Element"), titles),
      names[0] && make("tr", "", make("th", ""), fields),
    );
    this.#index.max = String(sheet.elements - 1);
    this.#index.onchange = () => choose(Math.floor(Number(this.#index.value)));
    fill(
      this.element,
      make(
        "div",
        "tools",
        make("label", "", "Element", this.#index),
        make(
          "span",
          "joined",
          button("↑", "Earlier elements", () => choose(this.#first - PAGE_ROWS)),
          button("↓", "Later elements", () => choose(this.#first + PAGE_ROWS)),
        ),
        make(
          "span",
          "joined",
          button("Previous", "The previous element of note", () => seek(-1), "N"),
          button("Next of note", "The next element that differs, or is NaN or infinite", () => seek(1), "n"),
        ),
        this.#span,
      ),
      make("div", "scroller", make("table", "", head, this.#body)),
      unnamed > 0 &&
        make("p", "dim", `Each element has ${count(unnamed)} more values, which clcap dump prints.`),
    );
  }

  /** @param {number | undefined} cursor */
  show(cursor) {
    const { sheet } = this;
    const first = (this.#first = (cursor ?? 0) - ((cursor ?? 0) % PAGE_ROWS));
    const length = Math.min(PAGE_ROWS, sheet.elements - first);
    this.#index.value = cursor === undefined ? "" : String(cursor);
    fill(this.#span, `${count(first)} to ${count(first + length - 1)} of ${count(sheet.elements)}`);
    fill(
      this.#body,
      Array.from({ length }, (_, i) => this.#row(first + i, first + i === cursor)),
    );
  }

  /**
   * @param {number} element
   * @param {boolean} chosen
   */
  #row(element, chosen) {
    const { sheet } = this;
    const cells = this.versions.flatMap(
      ({ version }) =>
        valuesOf(sheet, version, element)?.map(({ text, className }, i) =>
          make("td", i ? className : `start ${className}`, text),
        ) ?? make("td", { className: "start dim", colSpan: sheet.components.length }, "not in this page"),
    );
    const properties = { className: chosen ? "chosen" : "", onclick: () => this.choose(element) };
    return make("tr", properties, make("th", "", subscript(sheet, element)), cells);
  }
}
