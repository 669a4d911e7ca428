// The first view: what was recorded, what went wrong, and how much of it this page holds.

import {
  allRows,
  callCount,
  calls,
  command,
  fidelityOf,
  isBad,
  launchOf,
  statusBadge,
  statusOf,
} from "clcap/capture.js";
import { facts, make, notice, table, tableRow } from "clcap/dom.js";
import { census } from "clcap/filter.js";
import { editedNotice, explanationCard, resultCard } from "clcap/results.js";
import { link } from "clcap/route.js";
import { record, root } from "clcap/store.js";
import { count, counted, dimensions, size, time } from "clcap/words.js";

const MOST_ROWS = 200;
const MOST_BAD_CALLS = 12;

/** @param {number} left */
function andMore(left) {
  return left > 0 && make("p", "dim", `and ${count(left)} more`);
}

function badCalls() {
  const bad = allRows.filter(isBad);
  const rows = bad.slice(0, MOST_BAD_CALLS).map((row) => {
    const { kernel, global } = launchOf(row);
    const call = calls.number[row];
    return tableRow(
      link({ call }, `call ${call}`),
      make("code", "", kernel),
      dimensions(global),
      statusBadge(statusOf(row)),
    );
  });
  if (!bad.length) return [];
  return [
    make("h2", "", "Bad calls"),
    table(["Call", "Kernel", "Range", "Verdict"], rows, ""),
    andMore(bad.length - rows.length),
  ];
}

function kernels() {
  /** @type {Map<string, {first: number, launches: number, bad: number, total: number}>} */
  const sums = new Map();
  for (const row of allRows) {
    const sum = sums.get(launchOf(row).kernel) ?? { first: calls.number[row], launches: 0, bad: 0, total: 0 };
    sum.launches++;
    sum.bad += Number(isBad(row));
    sum.total += calls.duration[row];
    sums.set(launchOf(row).kernel, sum);
  }
  const rows = [...sums]
    .slice(0, MOST_ROWS)
    .map(([name, { first, launches, bad, total }]) =>
      tableRow(
        link({ call: first }, make("code", "", name)),
        count(launches),
        bad ? count(bad) : "",
        time(total),
      ),
    );
  if (!rows.length) return [];
  return [
    make("h2", "", "Kernels"),
    table(["Kernel", "Calls", "Bad", "Time, about"], rows, "sums"),
    andMore(sums.size - rows.length),
  ];
}

/** The results of builds, and of calls that only another capture has. */
async function others() {
  /** @type {(Results | Explanation)[]} */
  const records = await Promise.all(root.others.slice(0, MOST_ROWS).map((number) => record(number)));
  const cards = records.flatMap((other) =>
    "cause" in other
      ? [
          other.build > 0 && make("h3", "", link({ build: other.build }, `Build ${other.build}`)),
          explanationCard(other),
        ]
      : other.results.flatMap((result) => [
          make(
            "h3",
            "",
            result.build ? link({ build: result.build }, `Build ${result.build}`) : result.kernel,
          ),
          resultCard(result),
        ]),
  );
  const left = root.others.length - records.length + root.othersLeftOut;
  return cards.length || left ? [make("h2", "", "Other results"), ...cards, andMore(left)] : [];
}

function shortfall() {
  const kinds = census(fidelityOf);
  const short = allRows.find((row) => fidelityOf(row) !== "exact");
  if (short === undefined) return null;
  return notice(
    `This page is held to ${size(root.budget)}. It has the exact memory of ${counted(kinds.get("exact") ?? 0, "call")}, ` +
      `part or an overview of that of ${count(kinds.get("reduced") ?? 0)}, and none of that of ` +
      `${count(kinds.get("none") ?? 0)}. A page for chosen calls puts theirs first:`,
    command("view", calls.number[short]),
  );
}

export async function summaryView() {
  const builds = root.builds.filter(({ state }, i) => i < MOST_ROWS || state !== "ok");
  const statuses = [...census(statusOf)].map(([status, n]) =>
    make("span", "item", `${count(n)} `, statusBadge(status)),
  );
  return [
    make("h1", "", root.name),
    editedNotice(),
    root.damaged > 0 &&
      notice(
        `The capture is damaged: ${counted(root.damaged, "byte")} were skipped, and calls in them are missing or look unfinished.`,
        command("verify"),
      ),
    root.stopped !== undefined && notice(`Recording ended before the program did: ${root.stopped}`),
    facts([
      ["Program", root.program && make("code", "log", root.program)],
      [
        "Recorded",
        root.started > 0 &&
          `${new Date(root.started / 1e6).toISOString().slice(0, 19).replace("T", " ")} UTC`,
      ],
      ["Limited by", root.settings.map((setting) => make("code", "item", setting))],
      [root.devices.length > 1 ? "Devices" : "Device", root.devices.map(({ name }) => make("div", "", name))],
      ["Calls", callCount ? statuses : "none"],
      [
        "Builds",
        builds.map(({ number, state }) =>
          make(
            "span",
            "item",
            link({ build: number }, `build ${number}`),
            " ",
            state !== "ok" && statusBadge(state),
          ),
        ),
      ],
    ]),
    ...badCalls(),
    ...(await others()),
    ...kernels(),
    shortfall(),
    make("p", "dim", `Written by clcap ${root.version}. Press ? for the keys.`),
  ];
}
