// Colours OpenCL C.

const KEYWORDS =
  "kernel|global|local|constant|private|generic|read_only|write_only|read_write|attribute__|const|restrict|" +
  "volatile|static|inline|extern|typedef|struct|union|enum|if|else|for|while|do|switch|case|default|break|" +
  "continue|return|goto|sizeof";
const TYPES =
  "(?:u?(?:char|short|int|long)|half|float|double)(?:2|3|4|8|16)?|void|bool|unsigned|signed|size_t|" +
  "ptrdiff_t|u?intptr_t|sampler_t|event_t|image[123]d\\w*_t|atomic_(?:u?int|u?long|float|flag)";
const BUILTINS =
  "get_(?:global|local|group|num|work|image|sub_group)_\\w+|(?:work_group_)?barrier|mem_fence|atom(?:ic)?_\\w+|" +
  "(?:read|write)_image\\w+|v(?:load|store)\\w+|convert_\\w+|as_\\w+|CLK_\\w+";

const KINDS = ["comment", "string", "directive", "number", "keyword", "type", "builtin"];
const TOKEN = new RegExp(
  [
    String.raw`(\/\/.*|\/\*[^]*?(?:\*\/|(?![^])))`,
    String.raw`("(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n]){1,4}')`,
    String.raw`(^[ \t]*#[ \t]*\w+)`,
    String.raw`(\b\d(?:[eEpP][+-]|[\w.])*)`,
    String.raw`\b((?:__)?(?:${KEYWORDS}))\b`,
    String.raw`\b(${TYPES})\b`,
    String.raw`\b(${BUILTINS})\b`,
  ].join("|"),
  "gm",
);

/**
 * @param {string} source
 * @returns {{text: string, kind: string}[][]} The parts of each line; plain ones have the kind "".
 */
export function highlight(source) {
  const text = source.replace(/\r\n?/g, "\n").replace(/\n$/, "");
  /** @type {{text: string, kind: string}[][]} */
  const lines = [[]];
  /** @type {(part: string, kind: string) => void} */
  const add = (part, kind) =>
    part.split("\n").forEach((line, i) => {
      if (i) lines.push([]);
      if (line) lines[lines.length - 1].push({ text: line, kind });
    });
  let done = 0;
  for (const match of text.matchAll(TOKEN)) {
    add(text.slice(done, match.index), "");
    add(match[0], KINDS[match.slice(1).findIndex(Boolean)]);
    done = match.index + match[0].length;
  }
  add(text.slice(done), "");
  return lines;
}
