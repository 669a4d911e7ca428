// Makes elements. Text only ever becomes text nodes, and the page's policy forbids parsing any as markup.

/** @typedef {Node | string | false | null | undefined} Child */

/** Control characters, and the marks that could make a line read as something else. */
const MISLEADING = /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu;

/** @param {string} text */
export function visible(text) {
  return text.replace(MISLEADING, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * @param {Element} parent
 * @param {(Child | Child[])[]} children
 */
export function fill(parent, ...children) {
  const fragment = document.createDocumentFragment();
  for (const child of children.flat())
    if (child) fragment.append(typeof child === "string" ? visible(child) : child);
  parent.replaceChildren(fragment);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties Or just its classes.
 * @param {(Child | Child[])[]} children
 */
export function make(tag, properties, ...children) {
  const element = document.createElement(tag);
  if (typeof properties !== "string") Object.assign(element, properties);
  else if (properties) element.className = properties;
  if (children.length) fill(element, ...children);
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} label
 * @param {string} title
 * @param {() => void} onclick
 * @param {string} keys Those that press it; see keys.js.
 */
export function button(label, title, onclick, keys = "") {
  const element = make(
    "button",
    { type: "button", title: keys ? `${title} (${keys[0]})` : title, onclick },
    label,
  );
  if (keys) element.dataset.key = keys;
  return element;
}

/**
 * @param {string} name
 * @param {string[]} choices
 * @param {number} chosen
 * @param {(index: number) => void} change
 */
export function chooser(name, choices, chosen, change) {
  const select = make(
    "select",
    { name },
    choices.map((choice) => make("option", "", choice)),
  );
  select.selectedIndex = chosen;
  select.onchange = () => change(select.selectedIndex);
  return make("label", "", name, select);
}

/**
 * @param {string} word A state, verdict or cause.
 * @param {string} tone
 */
export function badge(word, tone) {
  return make("span", `badge ${tone}`, word);
}

/** @param {[string, Child | Child[]][]} pairs Those with nothing to say are left out. */
export function facts(pairs) {
  const rows = pairs.filter(([, value]) => (Array.isArray(value) ? value.length : value));
  return make(
    "dl",
    "facts",
    rows.flatMap(([title, value]) => [make("dt", "", title), make("dd", "", value)]),
  );
}

/**
 * Says that the page shows less than all, and which commands show the rest.
 * @param {string} text
 * @param {string[]} commands
 */
export function notice(text, ...commands) {
  return make(
    "div",
    "notice",
    make("p", "", text),
    commands.map((command) => make("code", "command", command)),
  );
}

/**
 * @param {string[]} titles
 * @param {HTMLTableRowElement[]} rows
 * @param {string} className
 */
export function table(titles, rows, className) {
  const head = make(
    "tr",
    "",
    titles.map((title) => make("th", "", title)),
  );
  return make("table", className, make("thead", "", head), make("tbody", "", rows));
}

/** @param {(Child | Child[])[]} cells */
export function tableRow(...cells) {
  return make(
    "tr",
    "",
    cells.map((cell) => make("td", "", cell)),
  );
}
