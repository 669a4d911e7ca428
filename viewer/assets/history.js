// What touched each allocation: the last writer and the next reader of a buffer, and the list of all.

import { command, launchOf, rowOf } from "clcap/capture.js";
import { make, notice, table, tableRow } from "clcap/dom.js";
import { link } from "clcap/route.js";
import { numbersPiece, record, root } from "clcap/store.js";
import { count, size, time } from "clcap/words.js";

// Those of enum effect in viewer/page/history.c.
const READS = 1;
const WRITES = 2;
const MAY_WRITE = 4;
const STRIDED = 8;

const NEIGHBOURS = 100;

/** @type {Record<string, string>} */
const DOERS = {
  CREATE: "the host (at creation)",
  READ: "the host (read)",
  WRITE: "the host (write)",
  MAP: "the host (map)",
  UNMAP: "the host (unmap)",
  COPY: "a copy",
  FILL: "a fill",
};

/**
 * @typedef {object} Touch
 * @property {number} sequence
 * @property {number} call Its number, or 0 for a command.
 * @property {string} deed
 * @property {number} offset
 * @property {number} size
 * @property {number} effects
 * @property {number} queue
 * @property {number} time
 */

async function loadHistory() {
  /** @type {{commands: string[], columns: Piece[]}} */
  const { commands, columns } = await record(root.history);
  const [allocation, sequence, call, type, offset, length, effects, queue, moment] = await Promise.all(
    columns.map(numbersPiece),
  );
  /** @type {Map<number, Touch[]>} */
  const touches = new Map();
  allocation.forEach((number, i) => {
    if (!touches.has(number)) touches.set(number, []);
    touches.get(number)?.push({
      sequence: sequence[i],
      call: call[i],
      deed: commands[type[i]] ?? "OTHER",
      offset: offset[i],
      size: length[i],
      effects: effects[i],
      queue: queue[i],
      time: moment[i],
    });
  });
  return touches;
}

/** @type {Promise<Map<number, Touch[]>> | undefined} */
let loading;

/** @param {number} allocation 0 gives the places where history is missing. */
async function touchesOf(allocation) {
  loading ??= loadHistory();
  return (await loading).get(allocation) ?? [];
}

/** @param {Touch} touch */
function nameOf(touch) {
  if (touch.call) return `call ${touch.call} (${launchOf(rowOf(touch.call)).kernel})`;
  return touch.deed.toLowerCase().replaceAll("_", " ");
}

/**
 * @param {Touch} touch
 * @param {number} allocation
 */
function linkTo(touch, allocation) {
  const place = touch.call
    ? { call: touch.call, memory: allocation }
    : { memory: allocation, sequence: touch.sequence };
  return link(place, DOERS[touch.deed] ?? nameOf(touch));
}

/**
 * Links to what last wrote an extent before a launch, and to what reads it next.
 * @param {Extent} extent
 * @param {number} sequence The launch's.
 */
export async function lineageOf(extent, sequence) {
  if (!root.history) return { writer: ["not in this page"], reader: ["not in this page"] };
  const { allocation, start } = extent;
  const end = start + extent.size;
  const touches = (await touchesOf(allocation)).filter(
    ({ offset, size: n }) => offset < end && start < offset + n,
  );
  const gaps = await touchesOf(0);
  /** @type {(touch: Touch) => boolean} */
  const covers = (touch) =>
    touch.offset <= start && touch.offset + touch.size >= end && !(touch.effects & STRIDED);
  /** @type {(from: number, to: number) => string} */
  const doubt = (from, to) =>
    gaps.some((gap) => gap.sequence > from && gap.sequence < to) ? ", or a launch that was not recorded" : "";

  const earlier = touches.filter((touch) => touch.sequence < sequence);
  const writer = earlier.findLast(({ effects }) => effects & WRITES);
  const suspect = earlier.findLast(({ effects }) => effects & (WRITES | MAY_WRITE));
  const next = touches.find(
    (touch) =>
      touch.sequence > sequence &&
      (touch.effects & READS || (touch.effects & WRITES && !touch.call && covers(touch))),
  );
  const overwritten = next && !(next.effects & READS) ? "nothing, until overwritten by " : "";
  return {
    writer: [
      writer ? linkTo(writer, allocation) : "nothing",
      writer && !covers(writer) && ", in part",
      ...(suspect && suspect !== writer ? [", or perhaps ", linkTo(suspect, allocation)] : []),
      doubt(writer?.sequence ?? 0, sequence),
    ],
    reader: [
      overwritten,
      next ? linkTo(next, allocation) : "nothing",
      doubt(sequence, next?.sequence ?? Infinity),
    ],
  };
}

/** @param {Touch} touch */
function effectOf({ call, effects }) {
  if (effects & MAY_WRITE) return "may have changed it";
  if (call) return effects & WRITES ? "changed it" : "left it unchanged";
  return effects & WRITES ? "wrote it" : effects & READS ? "read it" : "";
}

/**
 * @param {number} allocation
 * @param {number} sequence The command to mark.
 */
export async function memoryView(allocation, sequence) {
  const title = make("h1", "", `Memory ${allocation}`);
  const touches = root.history && allocation ? await touchesOf(allocation) : [];
  if (!touches.length)
    return [title, notice("This page has no history of it.", command("list", "--history"))];
  const first = Math.max(0, touches.findIndex((touch) => touch.sequence >= sequence) - NEIGHBOURS);
  const shown = touches.slice(first, first + 2 * NEIGHBOURS);
  const rows = shown.map((touch) => {
    const row = tableRow(
      String(touch.sequence),
      touch.call ? linkTo(touch, allocation) : nameOf(touch),
      effectOf(touch),
      `${size(touch.size)}${touch.offset ? ` from byte ${count(touch.offset)}` : ""}`,
      touch.queue ? String(touch.queue) : "",
      time(touch.time),
    );
    row.classList.toggle("focus", touch.sequence === sequence);
    return row;
  });
  /** @type {(touch: Touch | undefined, label: string) => HTMLElement | undefined} */
  const more = (touch, label) =>
    touch && make("p", "", link({ memory: allocation, sequence: touch.sequence }, label));
  return [
    title,
    make("p", "dim", "The calls and commands that touched this allocation, in the order of their enqueues."),
    more(touches[first - 1], "Earlier ones"),
    table(["Sequence", "What", "Effect", "Bytes", "Queue", "Enqueued at"], rows, "history"),
    more(touches[first + shown.length], "Later ones"),
  ];
}
