// The list of calls. A call is known here by its row, from 0; people know it by its number.

import { badge } from "clcap/dom.js";
import { numbersPiece, root } from "clcap/store.js";

// The columns and flags are those of struct row in viewer/page/rows.h.
const [number, launch, state, queue, start, duration, verdict, flags, fidelity, ...records] =
  await Promise.all(root.columns.map(numbersPiece));
const [details, results, explanation, portraits] = records;
const BAD = 1;
const FINDINGS = 2;
const GROSS = 16;
const BLAMED = 32;
const UNDECIDED = 64;

export const calls = {
  number,
  launch,
  queue,
  start,
  duration,
  verdict,
  details,
  results,
  explanation,
  portraits,
};
export const callCount = number.length;
export const allRows = Array.from(number.keys());

/** @param {number} row */
export const launchOf = (row) => root.launches[launch[row]];
/** @param {number} row */
export const stateOf = (row) => root.states[state[row]];
/** @param {number} row */
export const isBad = (row) => (flags[row] & BAD) !== 0;
/** @param {number} row */
export const fidelityOf = (row) => ["none", "reduced", "exact"][fidelity[row]];

/**
 * The one word for a call: what is wrong with it, else its verdict, else its state.
 * @param {number} row
 */
export function statusOf(row) {
  const judged = verdict[row] ? root.verdicts[verdict[row] - 1] : "";
  if (flags[row] & FINDINGS) return "findings";
  if (judged === "differs" && isBad(row) && !(flags[row] & GROSS)) return "rounding";
  if (toneOf(judged) === "bad") return judged;
  if (["unfinished", "rejected"].includes(stateOf(row))) return stateOf(row);
  if (flags[row] & BLAMED) return "faulty";
  if (flags[row] & UNDECIDED) return "undecided";
  return judged || stateOf(row);
}

/** @param {string} word A state, a verdict or a cause. */
export function toneOf(word) {
  if (["match", "ok", "none"].includes(word)) return "good";
  if (["complete", "ran", ""].includes(word)) return "plain";
  const doubts = ["partial", "queued", "unsupported", "error", "damaged", "rounding", "undecided", "edited"];
  return doubts.includes(word) ? "doubt" : "bad";
}

/** @param {string} word */
export function statusBadge(word) {
  return badge(word, toneOf(word));
}

/**
 * @param {number} wanted A call's number.
 * @returns {number} Its row, or -1.
 */
export function rowOf(wanted) {
  return number.indexOf(wanted);
}

/**
 * Where to start looking: a difference within rounding counts only if nothing is worse.
 * @returns {number} A row, or -1.
 */
export function firstBadRow() {
  const gross = flags.findIndex((set) => (set & GROSS) !== 0);
  return gross < 0 ? flags.findIndex((set) => (set & BAD) !== 0) : gross;
}

/**
 * A clcap command on this capture.
 * @param {string} name
 * @param {(string | number)[]} words Plain ones, which no shell acts on.
 */
export function command(name, ...words) {
  // Before the words, so that a type among them overrides.
  const types = name === "view" ? root.types : "";
  return ["clcap", name, root.word + types, ...words].join(" ");
}
