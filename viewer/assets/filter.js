// Decides which calls the search box and the two menus leave.

import { allRows, calls, isBad, launchOf, stateOf, statusOf } from "clcap/capture.js";
import { root } from "clcap/store.js";

export const ANY_BAD = "any bad";

/**
 * @param {string} term A number, a range, `last`, a glob or part of a kernel's name.
 * @returns {(row: number) => boolean}
 */
function testOf(term) {
  const range = /^(\d+)(-?)(\d*)$/.exec(term);
  if (range) {
    const first = Number(range[1]);
    const last = range[2] ? Number(range[3] || Infinity) : first;
    return (row) => calls.number[row] >= first && calls.number[row] <= last;
  }
  const escaped = term
    .replace(/[\\^$.+()[\]{}|]/g, "\\$&")
    .replace(/\*+/g, ".*")
    .replaceAll("?", ".");
  const pattern = new RegExp(/[*?]/.test(term) ? `^${escaped}$` : escaped, "i");
  const matches = root.launches.map(({ kernel }) => pattern.test(kernel));
  return (row) => matches[calls.launch[row]] || (term === "last" && row === allRows.length - 1);
}

/**
 * @param {string} search Terms with commas between, of which any may match.
 * @param {string | undefined} kernel
 * @param {string | undefined} status
 */
export function filterRows(search, kernel, status) {
  const tests = search
    .split(",")
    .map((term) => term.trim())
    .filter(Boolean)
    .map(testOf);
  return allRows.filter(
    (row) =>
      (kernel === undefined || launchOf(row).kernel === kernel) &&
      (status === undefined ||
        (status === ANY_BAD ? isBad(row) : [statusOf(row), stateOf(row)].includes(status))) &&
      (!tests.length || tests.some((test) => test(row))),
  );
}

/**
 * How many calls there are of each kind, in the order in which the kinds first appear.
 * @param {(row: number) => string} kindOf
 */
export function census(kindOf) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const row of allRows) {
    const kind = kindOf(row);
    counts.set(kind, (counts.get(kind) ?? 0) + 1);
  }
  return counts;
}
