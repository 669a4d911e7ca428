// The call list. Only the rows in sight exist as elements, so its length does not matter.

import { clamp } from "clcap/canvas.js";
import { allRows, callCount, calls, isBad, launchOf, stateOf, statusBadge, statusOf } from "clcap/capture.js";
import { byId, fill, make } from "clcap/dom.js";
import { ANY_BAD, census, filterRows } from "clcap/filter.js";
import { address } from "clcap/route.js";
import { count, counted, dimensions, time } from "clcap/words.js";

const ROW_HEIGHT = 28;
const SPARE_ROWS = 8;

export class CallList {
  rows = allRows;
  selected = -1;
  #box = byId("calls");
  #sheet = make("div", "rows");
  #search = /** @type {HTMLInputElement} */ (byId("search"));

  /**
   * @param {(row: number) => void} open
   * @param {(rows: number[]) => void} filtered
   */
  constructor(open, filtered) {
    this.open = open;
    const statuses = census(statusOf);
    const bad = allRows.filter(isBad).length;
    const apply = () => {
      this.rows = filterRows(this.#search.value, kernel(), status());
      this.#box.scrollTop = 0;
      this.select(this.selected);
      filtered(this.rows);
    };
    const kernel = menu("kernel", "All kernels", [...census((row) => launchOf(row).kernel)].sort(), apply);
    const status = menu(
      "verdict",
      "All verdicts",
      bad ? [[ANY_BAD, bad], ...statuses] : [...statuses],
      apply,
    );
    this.#search.oninput = apply;
    this.#search.onkeydown = (event) => {
      if (event.key !== "Enter" || !this.rows.length) return;
      open(this.rows[0]);
      this.#box.focus();
    };
    this.#box.append(this.#sheet);
    this.#box.onscroll = () => this.#draw();
    this.#box.onkeydown = (event) => this.#press(event);
    new ResizeObserver(() => this.#draw()).observe(this.#box);
  }

  /** @param {number} row Or -1. */
  select(row) {
    this.selected = row;
    this.#sheet.style.height = `${this.rows.length * ROW_HEIGHT}px`;
    const top = this.rows.indexOf(row) * ROW_HEIGHT;
    const { scrollTop, clientHeight } = this.#box;
    if (top >= 0 && (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight))
      this.#box.scrollTop = top - clientHeight / 2;
    const all = counted(callCount, "call");
    fill(byId("shown"), this.rows.length === callCount ? all : `${count(this.rows.length)} of ${all}`);
    this.#draw();
  }

  /**
   * Opens the call some places away, among those that the filters leave.
   * @param {number} places
   * @param {(row: number) => boolean} [wanted]
   */
  step(places, wanted = () => true) {
    const ahead = this.rows.filter((row) => (row - this.selected) * places > 0 && wanted(row));
    const place = places > 0 ? places - 1 : ahead.length + places;
    if (ahead.length) this.open(ahead[clamp(place, 0, ahead.length - 1)]);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const page = Math.floor(this.#box.clientHeight / ROW_HEIGHT);
    /** @type {Record<string, number>} */
    const moves = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: callCount,
      Home: -callCount,
    };
    if (!moves[event.key]) return;
    event.preventDefault();
    this.step(moves[event.key]);
  }

  #draw() {
    const first = Math.max(0, Math.floor(this.#box.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = first + Math.ceil(this.#box.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    this.#sheet.style.paddingTop = `${first * ROW_HEIGHT}px`;
    fill(
      this.#sheet,
      this.rows.slice(first, end).map((row) => this.#line(row)),
    );
  }

  /** @param {number} row */
  #line(row) {
    const { kernel, global } = launchOf(row);
    const status = statusOf(row);
    const line = make(
      "a",
      { href: address({ call: calls.number[row] }), tabIndex: -1, title: `${kernel}, ${dimensions(global)}` },
      make("span", "number", String(calls.number[row])),
      make("span", "kernel", kernel),
      status !== "complete" && statusBadge(status),
      make(
        "span",
        "time",
        stateOf(row) === "unfinished" ? "in flight" : calls.duration[row] > 0 && time(calls.duration[row]),
      ),
    );
    if (row === this.selected) line.ariaCurrent = "true";
    line.onclick = (event) => {
      if (event.ctrlKey || event.metaKey || event.shiftKey) return;
      event.preventDefault();
      this.#box.focus();
      this.open(row);
    };
    return line;
  }
}

/**
 * @param {string} id
 * @param {string} all
 * @param {[string, number][]} kinds
 * @param {() => void} change
 * @returns {() => string | undefined} The chosen kind.
 */
function menu(id, all, kinds, change) {
  const select = /** @type {HTMLSelectElement} */ (byId(id));
  fill(
    select,
    [all, ...kinds.map(([kind, n]) => `${kind} (${count(n)})`)].map((text) => make("option", "", text)),
  );
  select.onchange = change;
  return () => kinds[select.selectedIndex - 1]?.[0];
}
