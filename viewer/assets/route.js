// The address after the #, which says what the page shows: call=7&arg=out&at=12, build=2 or memory=3.

import { make } from "clcap/dom.js";

/** @typedef {Record<string, string | number | undefined>} Place */

export function currentRoute() {
  return new URLSearchParams(location.hash.slice(1));
}

/** @param {Place} place */
export function address(place) {
  const given = Object.entries(place).filter(([, value]) => value !== undefined);
  return `#${new URLSearchParams(given.map(([key, value]) => [key, String(value)]))}`;
}

/** @param {Place} place */
export function go(place) {
  location.hash = address(place);
}

/**
 * Keeps the address fit for copying, without showing the page anew.
 * @param {Place} changes
 */
export function amend(changes) {
  history.replaceState(null, "", address({ ...Object.fromEntries(currentRoute()), ...changes }));
}

/**
 * @param {Place} place
 * @param {import("clcap/dom.js").Child[]} children
 */
export function link(place, ...children) {
  return make("a", { href: address(place) }, children);
}
