// What the drawn parts share: sharp canvases, the theme's colours, and dragging.

/**
 * Sizes a canvas in CSS pixels, clears it, and returns a context that draws in those.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function prepare(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  canvas.style.height = `${height}px`;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/** @param {string} name Of a variable of theme.css. */
export function themeColor(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
}

/**
 * Wraps a drawing function so that it runs at most once a frame.
 * @param {() => void} draw
 */
export function onNextFrame(draw) {
  let waiting = false;
  return () => {
    if (waiting) return;
    waiting = true;
    requestAnimationFrame(() => {
      waiting = false;
      draw();
    });
  };
}

/**
 * Tells a click from a drag. Positions are within the element.
 * @param {HTMLElement} element
 * @param {object} handlers
 * @param {(dx: number, dy: number) => void} handlers.drag
 * @param {(x: number, y: number) => void} handlers.click
 * @param {(x: number, y: number) => void} handlers.hover
 */
export function followPointer(element, { drag, click, hover }) {
  const SLACK = 3;
  /** @type {{x: number, y: number, dragging: boolean} | null} */
  let press = null;
  element.onpointerdown = (event) => {
    if (event.button !== 0) return;
    press = { x: event.clientX, y: event.clientY, dragging: false };
    element.setPointerCapture(event.pointerId);
  };
  element.onpointermove = (event) => {
    if (!press) return hover(event.offsetX, event.offsetY);
    const dx = event.clientX - press.x;
    const dy = event.clientY - press.y;
    if (!press.dragging && Math.hypot(dx, dy) < SLACK) return;
    press = { x: event.clientX, y: event.clientY, dragging: true };
    drag(dx, dy);
  };
  element.onpointerup = (event) => {
    if (press && !press.dragging) click(event.offsetX, event.offsetY);
    press = null;
  };
  element.onpointercancel = () => (press = null);
}

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}
