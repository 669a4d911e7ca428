// Reads the page's data; viewer/page/store.h gives its form.

const urgent = /** @type {HTMLElement} */ (document.getElementById("urgent"));
const urgentFrom = Number(urgent.dataset.from);
const urgentText = urgent.textContent ?? "";

/** @type {Promise<string>} */
const bulkText = new Promise((resolve) => {
  const take = () => resolve(document.getElementById("bulk")?.textContent ?? "");
  if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", take);
  else take();
});

/** @param {Piece} offset */
async function lineAt(offset) {
  const [text, start] = offset >= urgentFrom ? [urgentText, offset - urgentFrom] : [await bulkText, offset];
  const end = text.indexOf("\n", start);
  if (end < 0) throw new Error("the file is cut short");
  return text.slice(start, end);
}

/** @param {Piece} offset */
export async function piece(offset) {
  const line = await lineAt(offset);
  const word = Number(line[0]);
  const binary = atob(line.slice(1));
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < packed.length; i++) packed[i] = binary.charCodeAt(i);
  const inflater = new DecompressionStream("deflate");
  const writer = inflater.writable.getWriter();
  const [buffer] = await Promise.all([
    new Response(inflater.readable).arrayBuffer(),
    writer.write(packed),
    writer.close(),
  ]);
  const planes = new Uint8Array(buffer);
  if (word === 1) return planes;
  const bytes = new Uint8Array(planes.length);
  for (let plane = 0, from = 0; plane < word; plane++)
    for (let to = plane; to < bytes.length; to += word) bytes[to] = planes[from++];
  return bytes;
}

/** @param {Piece} offset */
export async function textPiece(offset) {
  return new TextDecoder().decode(await piece(offset));
}

/** @param {Piece} offset */
export async function numbersPiece(offset) {
  return new Float64Array((await piece(offset)).buffer);
}

/** @type {Root} */
export const root = JSON.parse(await textPiece(Number(urgent.dataset.root)));

/** @type {Map<Piece, Promise<unknown[]>>} */
const batches = new Map();

/**
 * @param {number} number
 * @returns {Promise<unknown>}
 */
async function load(number) {
  const place = root.batches.findIndex(([last]) => last >= number);
  const [last, offset] = root.batches[place];
  const batch = batches.get(offset) ?? textPiece(offset).then(JSON.parse);
  batches.set(offset, batch);
  return (await batch).at(number - last - 1);
}

/**
 * @template Shape
 * @param {RecordOf<Shape>} number Not 0.
 */
export function record(number) {
  return /** @type {Promise<Shape>} */ (load(number));
}
