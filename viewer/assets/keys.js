// The keyboard. A control names its own keys in data-key; the others are here.

import { isBad } from "clcap/capture.js";
import { byId } from "clcap/dom.js";

/** @param {"next" | "previous"} direction */
function turnTab(direction) {
  const tab = document.querySelector(".tabs [aria-current]")?.[`${direction}ElementSibling`];
  if (tab instanceof HTMLElement) tab.click();
}

/** @param {import("clcap/list.js").CallList} list */
export function listenForKeys(list) {
  /** @type {Map<string, () => void>} */
  const actions = new Map([
    ["j", () => list.step(1)],
    ["k", () => list.step(-1)],
    ["b", () => list.step(1, isBad)],
    ["B", () => list.step(-1, isBad)],
    ["]", () => turnTab("next")],
    ["[", () => turnTab("previous")],
    ["/", () => byId("search").focus()],
  ]);
  document.onkeydown = (event) => {
    const { target, key } = event;
    // AltGr, which types brackets on many keyboards, may count as both Ctrl and Alt.
    if (event.metaKey || event.ctrlKey !== event.altKey) return;
    if (target instanceof HTMLElement && target.matches("input:not([type=checkbox]), select, dialog *")) {
      if (key === "Escape") target.blur();
      return;
    }
    const controls = /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("[data-key]"));
    const control = [...controls].find(({ dataset }) => dataset.key?.includes(key));
    if (!control && !actions.has(key)) return;
    event.preventDefault();
    control?.click();
    actions.get(key)?.();
  };
}
