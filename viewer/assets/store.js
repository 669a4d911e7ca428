// Reads the page's data; viewer/page/store.h gives its form.

const holder = /** @type {HTMLElement} */ (document.getElementById("data"));
const text = holder.textContent ?? "";

/** @param {number} offset */
function packedAt(offset) {
  const binary = atob(text.slice(offset + 1, text.indexOf("\n", offset)));
  const packed = new Uint8Array(binary.length);
  for (let i = 0; i < packed.length; i++) packed[i] = binary.charCodeAt(i);
  return packed;
}

/** @param {Piece} offset */
export async function piece(offset) {
  const word = Number(text[offset]);
  const inflater = new DecompressionStream("deflate");
  const writer = inflater.writable.getWriter();
  const [buffer] = await Promise.all([
    new Response(inflater.readable).arrayBuffer(),
    writer.write(packedAt(offset)),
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
export const root = JSON.parse(await textPiece(Number(holder.dataset.root)));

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
