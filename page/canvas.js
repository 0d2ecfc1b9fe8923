// What the timeline and the chart share: a sharp canvas, in the theme's colours.

const COLOURS = /** @type {const} */ ([
  "paper",
  "ink",
  "faint",
  "rule",
  "recipe",
  "builder",
  "critical",
  "failed",
  "queued",
  "memory",
  "kernel",
  "idle",
]);

/** @typedef {{ pen: CanvasRenderingContext2D, width: number, colours: Record<typeof COLOURS[number], string> }} Surface */

/**
 * Clears it, and gives it that height.
 * @type {(canvas: HTMLCanvasElement, height: number) => Surface}
 */
export function surfaceOf(canvas, height) {
  const width = canvas.clientWidth;
  canvas.style.height = `${height + 2}px`;
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.textBaseline = "middle";
  // Only a property that uses a variable has its light-dark() resolved.
  const entries = COLOURS.map((name) => {
    canvas.style.color = `var(--${name})`;
    return [name, getComputedStyle(canvas).color];
  });
  return { pen, width, colours: Object.fromEntries(entries) };
}

/** @type {(pen: CanvasRenderingContext2D, y: number, from: number, to: number, colour: string) => void} */
export function dashedLine(pen, y, from, to, colour) {
  pen.fillStyle = colour;
  for (let x = from; x < to; x += 8) pen.fillRect(x, Math.round(y), 4, 1);
}

// The room at the left of a canvas, for its labels.
export const GUTTER = 66;
