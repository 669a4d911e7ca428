// Reads and prints the values of OpenCL C, as `clcap dump` prints them.

/**
 * @typedef {object} Scalar
 * @property {number} size
 * @property {boolean} float
 * @property {(view: DataView, at: number) => number} read Rounded, for a 64-bit integer.
 * @property {(view: DataView, at: number) => string} text Exact.
 * @property {(a: DataView, b: DataView, at: number) => number} minus Not 0 for integers that differ, however large.
 */

/** @typedef {{name: string, scalar: Scalar, offset: number, channel?: string}} Component One value of an element. */

/** @param {number} bits */
function halfValue(bits) {
  const exponent = (bits >> 10) & 31;
  const fraction = bits & 1023;
  const magnitude =
    exponent === 31
      ? fraction
        ? NaN
        : Infinity
      : exponent
        ? (1024 + fraction) * 2 ** (exponent - 25)
        : fraction * 2 ** -24;
  return bits >> 15 ? -magnitude : magnitude;
}

/** @param {number} value */
function roundToHalf(value) {
  const step = 2 ** (Math.max(-14, Math.floor(Math.log2(Math.abs(value)))) - 10);
  const steps = value / step;
  return (Math.abs(steps % 1) === 0.5 ? 2 * Math.round(steps / 2) : Math.round(steps)) * step;
}

/**
 * C's %g, which rounds a tie to even where toExponential rounds it up.
 * @param {number} value
 * @param {number} digits
 */
function general(value, digits) {
  const tie = new RegExp(`^(-?\\d\\.\\d{${digits - 2}}[02468])50*(e.*)`).exec(value.toExponential(100));
  const [mantissa, power] = (tie ? tie[1] + tie[2] : value.toExponential(digits - 1)).split("e");
  const exponent = Number(power);
  /** @type {(text: string) => string} */
  const trimmed = (text) => text.replace(/(\.\d*?)0+$/, "$1").replace(/\.$/, "");
  if (exponent < -4 || exponent >= digits)
    return `${trimmed(mantissa)}e${power[0]}${power.slice(1).padStart(2, "0")}`;
  const sign = value < 0 ? "-" : "";
  const figures = mantissa.replace(/\D/g, "");
  if (exponent < 0) return trimmed(`${sign}0.${"0".repeat(-exponent - 1)}${figures}`);
  return trimmed(`${sign}${figures.slice(0, exponent + 1)}.${figures.slice(exponent + 1)}`);
}

/**
 * @param {number} size
 * @param {Scalar["read"]} read
 * @param {(value: number) => number} round To the nearest value of the type.
 * @param {(value: number) => number} fewestDigits
 * @returns {Scalar}
 */
function real(size, read, round, fewestDigits) {
  /** @type {Scalar["text"]} */
  const text = (view, at) => {
    const value = read(view, at);
    if (!Number.isFinite(value)) return Number.isNaN(value) ? "nan" : value < 0 ? "-inf" : "inf";
    if (value === 0) return Object.is(value, -0) ? "-0" : "0";
    let digits = fewestDigits(value);
    while (digits < 17 && round(Number(general(value, digits))) !== value) digits++;
    return general(value, digits);
  };
  /** @type {Scalar["minus"]} */
  const minus = (a, b, at) => (Object.is(read(a, at), read(b, at)) ? 0 : read(a, at) - read(b, at));
  return { size, float: true, read, text, minus };
}

/**
 * @param {number} size
 * @param {(view: DataView, at: number) => number | bigint} exactly
 * @param {(value: number | bigint) => string} print
 * @returns {Scalar}
 */
function integer(size, exactly, print = String) {
  return {
    size,
    float: false,
    read: (view, at) => Number(exactly(view, at)),
    text: (view, at) => print(exactly(view, at)),
    minus:
      size < 8
        ? (a, b, at) => Number(exactly(a, at)) - Number(exactly(b, at))
        : (a, b, at) => Number(BigInt(exactly(a, at)) - BigInt(exactly(b, at))),
  };
}

/** @type {Record<string, Scalar>} */
export const SCALARS = {
  char: integer(1, (view, at) => view.getInt8(at)),
  uchar: integer(1, (view, at) => view.getUint8(at)),
  short: integer(2, (view, at) => view.getInt16(at, true)),
  ushort: integer(2, (view, at) => view.getUint16(at, true)),
  int: integer(4, (view, at) => view.getInt32(at, true)),
  uint: integer(4, (view, at) => view.getUint32(at, true)),
  long: integer(8, (view, at) => view.getBigInt64(at, true)),
  ulong: integer(8, (view, at) => view.getBigUint64(at, true)),
  half: real(
    2,
    (view, at) => halfValue(view.getUint16(at, true)),
    roundToHalf,
    (value) => (Math.abs(value) < 1000 ? 3 : 5),
  ),
  float: real(
    4,
    (view, at) => view.getFloat32(at, true),
    Math.fround,
    () => 6,
  ),
  double: real(
    8,
    (view, at) => view.getFloat64(at, true),
    Number,
    () => 15,
  ),
  byte: integer(
    1,
    (view, at) => view.getUint8(at),
    (value) => `0x${value.toString(16).padStart(2, "0")}`,
  ),
  address: integer(
    8,
    (view, at) => view.getBigUint64(at, true),
    (value) => `0x${value.toString(16)}`,
  ),
};

/**
 * The values of an element that have names: all, unless there are hundreds.
 * @param {ElementType} type
 * @returns {Component[]}
 */
export function componentsOf(type) {
  return type.fields.flatMap(({ scalar, offset, names, channels }) =>
    names.map((name, i) => ({
      name,
      scalar: SCALARS[scalar],
      offset: offset + i * SCALARS[scalar].size,
      channel: channels?.[i],
    })),
  );
}

/**
 * @param {string} name
 * @param {string} scalar
 * @param {string} channels
 * @returns {ElementType}
 */
function plainType(name, scalar, channels = "") {
  const names = channels ? [...channels].map((channel) => `.${channel}`) : [""];
  const field = { scalar, offset: 0, count: names.length, channels: channels || undefined, names };
  return { name, size: names.length * SCALARS[scalar].size, fields: [field] };
}

/** What a buffer can be read as: many libraries declare every one as bytes. */
export const OTHER_TYPES = [
  ...Object.keys(SCALARS)
    .filter((name) => name !== "address")
    .map((name) => plainType(name, name)),
  ...["rgb", "bgr", "rgba", "bgra"].map((channels) => plainType(`${channels} uchar`, "uchar", channels)),
  ...["rgb", "rgba"].map((channels) => plainType(`${channels} float`, "float", channels)),
];
