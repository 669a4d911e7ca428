// The calls over time, a lane for each queue. Where many share a pixel, the worst shows.

import { clamp, followPointer, onNextFrame, prepare, themeColor } from "clcap/canvas.js";
import { allRows, calls, launchOf, stateOf, statusOf, toneOf } from "clcap/capture.js";
import { byId, make } from "clcap/dom.js";
import { time } from "clcap/words.js";

const LEFT = 72;
const RIGHT = 16;
const TOP = 6;
const AXIS = 18;
const TALLEST_LANE = 16;
const TALLEST = 84;
const TONES = ["plain", "good", "doubt", "bad"];

export class Timeline {
  #canvas = make("canvas", { role: "img", ariaLabel: "The calls over time; the list has the same calls" });
  #known = allRows.filter((row) => stateOf(row) !== "damaged");
  #rows = this.#known;
  #queues = [...new Set(this.#known.map((row) => calls.queue[row]))].sort((a, b) => a - b);
  #lanes = new Map(this.#queues.map((queue, lane) => [queue, lane]));
  #laneHeight = Math.min(TALLEST_LANE, TALLEST / this.#queues.length);
  #tones = Uint8Array.from(allRows, (row) => TONES.indexOf(toneOf(statusOf(row))));
  #earliest = this.#known.reduce((least, row) => Math.min(least, calls.start[row]), Infinity);
  #latest = this.#known.reduce((most, row) => Math.max(most, calls.start[row] + calls.duration[row]), 0);
  #whole = Math.max(1000, (this.#latest - this.#earliest) * 1.02);
  #from = this.#earliest;
  #span = this.#whole;
  #selected = -1;
  redraw = onNextFrame(() => this.#draw());

  /** @param {(row: number) => void} open */
  constructor(open) {
    byId("timeline").append(this.#canvas);
    byId("timeline").hidden = !this.#known.length;
    new ResizeObserver(this.redraw).observe(byId("timeline"));
    followPointer(this.#canvas, {
      drag: (dx) => this.#show(this.#from - dx / this.#scale, this.#span),
      click: (x, y) => this.#nearest(x, y) >= 0 && open(this.#nearest(x, y)),
      hover: (x, y) => {
        const row = this.#nearest(x, y);
        this.#canvas.style.cursor = row < 0 ? "" : "pointer";
        this.#canvas.title =
          row < 0
            ? "The wheel zooms, dragging pans, and a double click shows all"
            : `Call ${calls.number[row]}: ${launchOf(row).kernel} (${statusOf(row)})`;
      },
    });
    this.#canvas.ondblclick = () => this.#show(this.#earliest, this.#whole);
    this.#canvas.onwheel = (event) => {
      event.preventDefault();
      const moment = this.#from + (event.offsetX - LEFT) / this.#scale;
      const span = clamp(this.#span * 2 ** (event.deltaY / 200), 1000, this.#whole);
      this.#show(moment - ((moment - this.#from) * span) / this.#span, span);
    };
  }

  /** @param {number[]} rows */
  filter(rows) {
    this.#rows = rows.filter((row) => stateOf(row) !== "damaged");
    this.redraw();
  }

  /** @param {number} row Or -1. */
  select(row) {
    this.#selected = row >= 0 && stateOf(row) !== "damaged" ? row : -1;
    const hidden =
      this.#selected >= 0 && Math.abs(calls.start[row] - this.#from - this.#span / 2) > this.#span / 2;
    this.#show(hidden ? calls.start[row] - this.#span / 2 : this.#from, this.#span);
  }

  /** Pixels for a nanosecond. */
  get #scale() {
    return (this.#canvas.clientWidth - LEFT - RIGHT) / this.#span;
  }

  /**
   * @param {number} from
   * @param {number} span
   */
  #show(from, span) {
    this.#from = clamp(from, this.#earliest, this.#earliest + this.#whole - span);
    this.#span = span;
    this.redraw();
  }

  /**
   * A call that never ended reaches to the end.
   * @param {number} row
   * @param {number} scale
   */
  #bar(row, scale) {
    const end =
      stateOf(row) === "unfinished" ? this.#earliest + this.#whole : calls.start[row] + calls.duration[row];
    const left = Math.round((calls.start[row] - this.#from) * scale);
    const right = Math.max(left + 2, Math.round((end - this.#from) * scale) - 1);
    return { left, right, lane: this.#lanes.get(calls.queue[row]) ?? 0 };
  }

  /**
   * @param {number} x
   * @param {number} y
   */
  #nearest(x, y) {
    const scale = this.#scale;
    const wanted = Math.floor((y - TOP) / this.#laneHeight);
    let best = { row: -1, distance: 6 };
    for (const row of this.#rows) {
      const { left, right, lane } = this.#bar(row, scale);
      const distance = Math.max(left + LEFT - x, x - LEFT - right, 0) - this.#tones[row] / 4;
      if (lane === wanted && distance < best.distance) best = { row, distance };
    }
    return best.row;
  }

  #draw() {
    const bottom = TOP + this.#queues.length * this.#laneHeight;
    const context = prepare(this.#canvas, this.#canvas.clientWidth, bottom + AXIS);
    const width = Math.max(0, this.#canvas.clientWidth - LEFT - RIGHT);
    context.font = `11px ${themeColor("sans")}`;
    context.translate(LEFT, 0);
    this.#drawLanes(context, width);
    context.fillStyle = themeColor("dim");
    for (let tick = 0; tick <= 4; tick++) {
      const since = (this.#span * tick) / 4;
      context.textAlign = tick === 0 ? "left" : tick === 4 ? "right" : "center";
      context.fillText(tick ? `+${time(since)}` : `at ${time(this.#from)}`, (width * tick) / 4, bottom + 12);
    }
    if (this.#selected < 0) return;
    const { left, right, lane } = this.#bar(this.#selected, this.#scale);
    if (right < 0 || left > width) return;
    const start = Math.max(0, left);
    context.strokeStyle = themeColor("text");
    context.lineWidth = 2;
    context.strokeRect(
      start - 1,
      TOP + lane * this.#laneHeight,
      Math.min(width, right) - start + 2,
      this.#laneHeight,
    );
  }

  /**
   * @param {CanvasRenderingContext2D} context
   * @param {number} width
   */
  #drawLanes(context, width) {
    const scale = this.#scale;
    const height = this.#laneHeight;
    const worst = this.#queues.map(() => new Uint8Array(width));
    for (const row of this.#rows) {
      const { left, right, lane } = this.#bar(row, scale);
      for (let x = Math.max(0, left); x < Math.min(width, right); x++)
        worst[lane][x] = Math.max(worst[lane][x], 1 + this.#tones[row]);
    }
    const colors = ["sunken", "bar", "bar", "doubt-bar", "bad-bar"].map(themeColor);
    const dim = themeColor("dim");
    worst.forEach((pixels, lane) => {
      const top = TOP + lane * height;
      for (let x = 0, end = 0; x < width; x = end) {
        while (end < width && pixels[end] === pixels[x]) end++;
        // Bad calls are taller too, for those who do not tell the colours apart.
        const inset = pixels[x] === TONES.length ? height / 16 : height / 5;
        context.fillStyle = colors[pixels[x]];
        context.fillRect(x, top + inset, end - x, height - 2 * inset);
      }
      context.fillStyle = dim;
      if (height >= 10) context.fillText(`queue ${this.#queues[lane]}`, 12 - LEFT, top + height / 2 + 4);
    });
  }
}
