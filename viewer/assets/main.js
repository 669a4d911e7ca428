// Starts the page, and shows what its address asks for.

import { callView } from "clcap/call.js";
import { allRows, callCount, calls, firstBadRow, isBad, launchOf, rowOf } from "clcap/capture.js";
import { byId, fill, notice } from "clcap/dom.js";
import { memoryView } from "clcap/history.js";
import { listenForKeys } from "clcap/keys.js";
import { CallList } from "clcap/list.js";
import { address, currentRoute, go } from "clcap/route.js";
import { buildView } from "clcap/source.js";
import { root } from "clcap/store.js";
import { summaryView } from "clcap/summary.js";
import { Timeline } from "clcap/timeline.js";
import { count, counted } from "clcap/words.js";

const main = byId("main");
const timeline = new Timeline(open);
const list = new CallList(open, (rows) => timeline.filter(rows));

/** Counts the views asked for, so that a slow one does not replace a later one. */
let latest = 0;

/**
 * From one call of a kernel to another, the same argument stays in view, so that it can be watched changing.
 * @param {number} row
 */
function open(row) {
  const same = list.selected >= 0 && launchOf(list.selected).kernel === launchOf(row).kernel;
  const { arg, tab, type, width, at } = Object.fromEntries(same ? currentRoute() : []);
  list.selected = row;
  go({ call: calls.number[row], arg, tab, type, width, at });
}

/**
 * @param {URLSearchParams} route
 * @param {number} row
 */
async function viewOf(route, row) {
  if (route.has("call"))
    return row < 0 ? [notice(`This capture has no call ${route.get("call")}.`)] : callView(row, route);
  if (route.has("build")) return buildView(Number(route.get("build")));
  if (route.has("memory")) return memoryView(Number(route.get("memory")), Number(route.get("sequence")));
  return summaryView();
}

async function show() {
  const mine = ++latest;
  const route = currentRoute();
  const row = rowOf(Number(route.get("call")));
  main.ariaBusy = "true";
  list.select(row);
  timeline.select(row);
  const view = await viewOf(route, row).catch((error) => [
    notice(`This part of the page could not be shown: ${error}`),
  ]);
  if (mine !== latest) return;
  const hadFocus = main.contains(document.activeElement);
  fill(main, view);
  main.scrollTop = 0;
  main.querySelector(route.has("line") ? ".source" : "tr.focus")?.scrollIntoView({ block: "nearest" });
  if (hadFocus) main.focus({ preventScroll: true });
  document.title = `${row < 0 ? "" : `Call ${calls.number[row]} · `}${root.name} · clcap`;
  main.dataset.shown = location.hash;
  main.ariaBusy = "false";
}

function setUpHeader() {
  const bad = allRows.filter(isBad).length;
  // Where nothing is bad, the call that `why` explained is still the one to see.
  const first = firstBadRow() < 0 ? calls.explanation.findIndex(Boolean) : firstBadRow();
  const build = root.builds.find(({ state }) => state !== "ok");
  fill(byId("name"), root.name);
  fill(
    byId("totals"),
    counted(callCount, "call"),
    bad > 0 && `, ${count(bad)} bad`,
    root.othersBad > 0 && `; ${counted(root.othersBad, "other bad result")}`,
  );
  const jump = /** @type {HTMLAnchorElement} */ (byId("first-bad"));
  jump.hidden = first < 0 && !build;
  jump.href = address(first < 0 ? { build: build?.number } : { call: calls.number[first] });
  fill(
    jump,
    first < 0
      ? `Build ${build?.number}: ${build?.state}`
      : `${bad ? "First bad" : "Explained"} call: ${calls.number[first]}`,
  );
  byId("help").onclick = () => /** @type {HTMLDialogElement} */ (byId("keys")).showModal();
}

function setUpTheme() {
  const preference = matchMedia("(prefers-color-scheme: dark)");
  /** @param {boolean} dark */
  const apply = (dark) => {
    document.documentElement.classList.toggle("dark", dark);
    timeline.redraw();
  };
  apply(preference.matches);
  preference.onchange = () => apply(preference.matches);
  byId("theme").onclick = () => apply(!document.documentElement.classList.contains("dark"));
}

setUpTheme();
setUpHeader();
listenForKeys(list);
addEventListener("hashchange", show);
await show();
