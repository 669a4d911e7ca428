// Colours for data, as the words of an ImageData. Values run through blues by lightness, and what is of note is
// yellow or orange, so that no meaning rests on telling red from green.

/**
 * @param {number} red
 * @param {number} green
 * @param {number} blue
 */
export function rgb(red, green, blue) {
  return (0xff000000 | (blue << 16) | (green << 8) | red) >>> 0;
}

/** @param {number} color */
function channelsOf(color) {
  return [color & 255, (color >> 8) & 255, (color >> 16) & 255];
}

/** @param {number} color */
export function css(color) {
  return `rgb(${channelsOf(color).join()})`;
}

/** @param {number} color */
export function isLight(color) {
  const [red, green, blue] = channelsOf(color);
  return 0.3 * red + 0.59 * green + 0.11 * blue > 135;
}

/**
 * @param {number[]} stops
 * @returns {(fraction: number) => number}
 */
function ramp(...stops) {
  const STEPS = 255;
  const colors = Uint32Array.from({ length: STEPS + 1 }, (_, step) => {
    const place = (step / STEPS) * (stops.length - 1);
    const [from, to] = [stops[Math.floor(place)], stops[Math.ceil(place)]].map(channelsOf);
    const [red, green, blue] = from.map((channel, i) =>
      Math.round(channel + (to[i] - channel) * (place % 1)),
    );
    return rgb(red, green, blue);
  });
  return (fraction) => colors[fraction > 0 ? (fraction < 1 ? Math.round(fraction * STEPS) : STEPS) : 0];
}

export const heat = ramp(
  rgb(14, 20, 56),
  rgb(38, 66, 146),
  rgb(44, 128, 186),
  rgb(104, 194, 208),
  rgb(226, 247, 240),
);
export const grey = ramp(rgb(0, 0, 0), rgb(255, 255, 255));
export const lower = ramp(rgb(48, 104, 214), rgb(150, 214, 255));
export const higher = ramp(rgb(196, 66, 14), rgb(255, 132, 56));

export const SAME_COLOR = rgb(27, 30, 38);
export const NAN_COLOR = rgb(255, 224, 0);
export const INFINITY_COLOR = rgb(240, 70, 20);
/** Of a difference with no size or sign to show, such as 0 against -0. */
export const UNSIGNED_COLOR = rgb(255, 255, 255);
