// Draws the timeline: the axis, the critical path, what the build waited for, the builders' lanes, the recipes'
// lanes, and the strips.
import { GUTTER, surfaceOf } from "./canvas.js";
import { Groups, ownerAt } from "./data.js";
import { failedSpans } from "./failures.js";
import { elide, humanSeconds } from "./format.js";
import { Strips } from "./strips.js";

const AXIS = 20;
const LANE = 20;
const GAP = 6;
const LETTER = 6.6;

/** @typedef {import("./canvas.js").Surface} Surface */
/** @typedef {{ from: number, to: number }} Period */
/** @typedef {Surface & { x: (time: number) => number }} Scaled */

export class Painter {
  /**
   * @param {Data} data
   * @param {HTMLCanvasElement} canvas
   */
  constructor(data, canvas) {
    this.data = data;
    this.canvas = canvas;
    const { spans } = data;
    const groups = new Groups(data, ownerAt(data, "span"));
    const [kernel, cpu] = [groups.metric("kernel_s"), groups.metric("cpu_s")];
    this.kernel = (/** @type {number} */ span) => kernel(groups.rowOfId[span]);
    this.cpu = (/** @type {number} */ span) => cpu(groups.rowOfId[span]);
    this.failed = failedSpans(data);
    this.strips = new Strips(data.loads);
    const all = spans.start.map((_, span) => span);
    /** @param {(span: number) => unknown} wanted */
    const lane = (wanted) => {
      const span = all.filter(wanted);
      return {
        span,
        start: span.map((each) => spans.start[each]),
        length: span.map((each) => spans.length[each]),
      };
    };
    this.failures = lane((span) => this.failed[span]);
    this.critical = lane((span) => spans.critical[span] && !spans.holds[span]);
    // The lanes at the top, in which the recipes below are drawn again.
    this.paths = [
      { name: "critical", ...this.critical, inferred: /** @type {boolean[]} */ ([]) },
      {
        name: "waited for",
        start: data.waits.start,
        length: data.waits.length,
        span: data.waits.span,
        inferred: data.waits.inferred,
      },
    ].filter((path) => path.span.length > 0);
    const lanes = [1, 0];
    for (let span = 0; span < all.length; span++)
      lanes[spans.holds[span]] = Math.max(lanes[spans.holds[span]], spans.lane[span] + 1);
    // Many lanes get thin, so that all of them stay in sight.
    this.laneHeight = [Math.min(LANE + 4, 400 / lanes[0]), Math.min(LANE - 4, 96 / lanes[1])];
    const builders = AXIS + this.paths.length * (LANE + GAP);
    this.laneTop = [builders + lanes[1] * this.laneHeight[1] + GAP, builders];
    this.loadTop = this.laneTop[0] + lanes[0] * this.laneHeight[0] + GAP;
  }

  /** The colours that this timeline has, each as a class of page.css and its meaning. */
  key() {
    const { waits, idle } = this.data;
    return [
      ["recipe", "recipe", true],
      ["failed", "failed", this.failures.span.length > 0],
      ["critical", "on the critical path", this.critical.span.length > 0],
      ["inferred", "wait inferred from timing", waits.inferred.includes(true)],
      ["kernel", "time in the kernel", this.strips.has("kernel")],
      ["idle", "cores left idle", idle.start.length > 0],
      ["queued", "threads queueing for a CPU", this.strips.has("queued")],
      ["memory", "memory", this.strips.has("memory")],
    ].flatMap(([kind, meaning, drawn]) => (drawn ? [[String(kind), String(meaning)]] : []));
  }

  /** @type {(surface: Surface, span: number) => string} */
  colourOf({ colours }, span) {
    const { holds, critical } = this.data.spans;
    if (holds[span]) return colours.builder;
    return this.failed[span] ? colours.failed : critical[span] ? colours.critical : colours.recipe;
  }

  /** @param {number} span */
  topOf(span) {
    const holds = this.data.spans.holds[span];
    return this.laneTop[holds] + this.data.spans.lane[span] * this.laneHeight[holds];
  }

  /** @type {(period: Period, x: number) => number} */
  timeAt({ from, to }, x) {
    return from + ((x - GUTTER) / (this.canvas.clientWidth - GUTTER)) * (to - from);
  }

  /**
   * -1 if there is none. One that is thinner than the pointer can still be hit.
   * @type {(period: Period, x: number, y: number) => number}
   */
  spanAt(period, x, y) {
    const { spans } = this.data;
    const path = this.paths[Math.floor((y - AXIS) / (LANE + GAP))];
    for (const slack of x < GUTTER ? [] : [0, 2]) {
      const [early, late] = [this.timeAt(period, x - slack), this.timeAt(period, x + slack)];
      /** @type {(of: Intervals, at: number) => boolean} */
      const hits = (of, at) => of.start[at] <= late && of.start[at] + of.length[at] >= early;
      const below = (/** @type {number} */ span) =>
        (y - this.topOf(span)) / this.laneHeight[spans.holds[span]];
      const span = path
        ? (path.span.find((_, interval) => hits(path, interval)) ?? -1)
        : spans.start.findIndex((_, each) => hits(spans, each) && Math.floor(below(each)) === 0);
      if (span >= 0) return span;
    }
    return -1;
  }

  /** @type {(period: Period, limits: Limit[], chosen: number) => void} */
  paint(period, limits, chosen) {
    const height = this.loadTop + this.strips.height;
    const surface = surfaceOf(this.canvas, height);
    const { pen, width, colours } = surface;
    const x = (/** @type {number} */ time) =>
      GUTTER + ((time - period.from) / (period.to - period.from)) * (width - GUTTER);
    const scaled = { ...surface, x };
    pen.fillStyle = colours.idle;
    for (const [at, start] of this.data.idle.start.entries()) {
      const left = Math.max(x(start), 0);
      pen.fillRect(
        left,
        AXIS,
        Math.max(Math.min(x(start + this.data.idle.length[at]), width) - left, 0),
        height,
      );
    }
    this.paintAxis(scaled, period, height);
    this.paintPaths(scaled);
    this.paintSpans(scaled, limits, chosen);
    pen.clearRect(0, 0, GUTTER, height);
    this.strips.paint(surface, this.loadTop, (across) => this.timeAt(period, across));
    pen.fillStyle = colours.ink;
    for (const [at, { name }] of this.paths.entries())
      pen.fillText(name, 6, AXIS + at * (LANE + GAP) + LANE / 2);
    if (this.laneTop[0] > this.laneTop[1] + GAP) pen.fillText("builders", 6, this.laneTop[1] + 8);
    pen.fillText("recipes", 6, this.laneTop[0] + 10);
  }

  /** @type {(scaled: Scaled, period: Period, height: number) => void} */
  paintAxis({ pen, width, colours, x }, { from, to }, height) {
    const least = ((to - from) * 70) / Math.max(width - GUTTER, 70);
    const unit = least > 3e9 ? 3.6e9 : least > 5e7 ? 6e7 : 1; // Long steps are whole hours or minutes.
    const power = unit * 10 ** Math.max(Math.floor(Math.log10(least / unit)), 0);
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const digits = Math.max(6 - Math.floor(Math.log10(step)), 0);
    for (let time = Math.ceil(from / step) * step; time <= to; time += step) {
      pen.fillStyle = colours.rule;
      pen.fillRect(Math.round(x(time)), 4, 1, height);
      pen.fillStyle = colours.faint;
      const label = unit > 1 ? humanSeconds(time / 1e6) : `${(time / 1e6).toFixed(digits)} s`;
      // A label that the edge cut would read as another number.
      if (x(time) + 4 + pen.measureText(label).width <= width) pen.fillText(label, x(time) + 4, AXIS / 2);
    }
  }

  /**
   * Calls `draw` for what is in sight, but for only one of those that share a pixel of a lane.
   * @param {Scaled} scaled
   * @param {Intervals} intervals
   * @param {(at: number) => number} laneOf
   * @param {(at: number, left: number, length: number) => void} draw
   */
  eachVisible({ width, x }, { start, length }, laneOf, draw) {
    /** @type {number[]} */
    const reached = [];
    for (let at = 0; at < start.length; at++) {
      const left = Math.max(x(start[at]), GUTTER);
      const right = Math.min(x(start[at] + length[at]), width);
      if (right < left || right <= reached[laneOf(at)]) continue;
      const size = Math.max(right - left - (right - left > 4 ? 1 : 0), 1);
      reached[laneOf(at)] = left + size;
      draw(at, left, size);
    }
  }

  /** @type {(scaled: Scaled, span: number, left: number, size: number, middle: number) => void} */
  label({ pen, colours }, span, left, size, middle) {
    if (size < 8 * LETTER) return;
    const name = this.data.recipes.name[this.data.spans.recipe[span]];
    pen.fillStyle = colours.ink;
    pen.fillText(elide(name, Math.floor((size - 6) / LETTER)), left + 3, middle, size - 6);
  }

  /** @param {Scaled} scaled */
  paintPaths(scaled) {
    const { pen, colours } = scaled;
    for (const [at, path] of this.paths.entries()) {
      const top = AXIS + at * (LANE + GAP);
      this.eachVisible(
        scaled,
        path,
        () => 0,
        (interval, left, size) => {
          pen.fillStyle = this.colourOf(scaled, path.span[interval]);
          pen.fillRect(left, top, size, LANE);
          this.label(scaled, path.span[interval], left, size, top + 8);
          pen.fillStyle = colours.paper;
          for (let x = left + 3; path.inferred[interval] && x < left + size; x += 6)
            pen.fillRect(x, top + LANE - 5, 3, 5);
        },
      );
    }
  }

  /** @type {(scaled: Scaled, limits: Limit[], chosen: number) => void} */
  paintSpans(scaled, limits, chosen) {
    const { pen, colours, x } = scaled;
    const { spans, recipes } = this.data;
    /** @type {Partial<Record<Level, (span: number) => number>>} */
    const owners = {
      package: (span) => recipes.package[spans.recipe[span]],
      trigger: (span) => spans.trigger[span],
      recipe: (span) => spans.recipe[span],
    };
    const laneOf = (/** @type {number} */ span) => 2 * spans.lane[span] + spans.holds[span];
    this.eachVisible(scaled, spans, laneOf, (span, left, size) => {
      const outside = limits.some(
        ({ level, chosen }) => level in owners && !chosen[owners[level]?.(span) ?? -1],
      );
      const lane = this.laneHeight[spans.holds[span]];
      const [top, height] = [this.topOf(span), lane > 4 ? lane - 1 : lane];
      pen.globalAlpha = outside ? 0.5 : 1;
      pen.fillStyle = this.colourOf(scaled, span);
      pen.fillRect(left, top, size, height);
      if (height >= 12) this.label(scaled, span, left, size, top + height / 2);
      const kernel = Math.min(x(spans.start[span] + (this.kernel(span) || 0)) - left, size);
      pen.fillStyle = colours.kernel;
      if (kernel > 0) pen.fillRect(left, top + height * 0.85, kernel, height * 0.15);
    });
    pen.globalAlpha = 1;
    // A failure is often brief, so it also gets a cross that no zoom can hide.
    this.eachVisible(
      scaled,
      this.failures,
      (at) => spans.lane[this.failures.span[at]],
      (at, left, size) => {
        const [right, middle] = [
          Math.min(left + size, scaled.width - 6),
          this.topOf(this.failures.span[at]) + this.laneHeight[0] / 2,
        ];
        pen.fillStyle = colours.failed;
        pen.fillRect(right - 6, middle - 7, 12, 14);
        pen.fillStyle = colours.ink;
        pen.fillText("\u2715", right - 4.5, middle + 1, 9);
      },
    );
    if (chosen < 0) return;
    const left = Math.max(x(spans.start[chosen]), 0);
    const size = Math.min(x(spans.start[chosen] + spans.length[chosen]), scaled.width + 9) - left;
    pen.strokeStyle = colours.ink;
    pen.lineWidth = 2;
    if (size >= 0) pen.strokeRect(left, this.topOf(chosen), size, this.laneHeight[spans.holds[chosen]] - 1);
  }
}
