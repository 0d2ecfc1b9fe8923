// Draws the timeline: the axis, the critical path, the builders' lanes, the recipes' lanes, and the load.
import { dashedLine, surfaceOf } from "./canvas.js";
import { Groups } from "./data.js";
import { elide, humanSeconds } from "./format.js";

const AXIS = 20;
const LANE = 20;
const LOAD = 84;
const GAP = 6;
const LETTER = 6.6;
export const GUTTER = 62;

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
    const { spans, critical_path: path } = data;
    const groups = new Groups(data, "span", {});
    this.kernel = new Float64Array(spans.start.length);
    this.cpu = new Float64Array(spans.start.length);
    const [kernel, cpu] = [groups.metric("kernel_s"), groups.metric("cpu_s")];
    for (const [row, span] of groups.ids.entries()) {
      this.kernel[span] = kernel[row];
      this.cpu[span] = cpu[row];
    }
    this.pathIntervalOf = new Int32Array(spans.start.length).fill(-1);
    for (const [interval, span] of path.span.entries()) this.pathIntervalOf[span] = interval;
    const lanes = [1, 0];
    for (const [span, holds] of spans.holds.entries())
      lanes[holds] = Math.max(lanes[holds], spans.lane[span] + 1);
    // Many lanes get thin, so that all of them stay in sight.
    this.laneHeight = [Math.min(LANE + 4, 400 / lanes[0]), Math.min(LANE - 4, 96 / lanes[1])];
    const builders = AXIS + LANE + GAP;
    this.laneTop = [builders + lanes[1] * this.laneHeight[1] + GAP, builders];
    this.loadTop = this.laneTop[0] + lanes[0] * this.laneHeight[0] + GAP;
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
    const { spans, critical_path: path } = this.data;
    for (const slack of x < GUTTER ? [] : [0, 2]) {
      const [early, late] = [this.timeAt(period, x - slack), this.timeAt(period, x + slack)];
      /** @type {(of: Intervals, at: number) => boolean} */
      const hits = (of, at) => of.start[at] <= late && of.start[at] + of.length[at] >= early;
      const below = (/** @type {number} */ span) =>
        (y - this.topOf(span)) / this.laneHeight[spans.holds[span]];
      const span =
        y >= AXIS && y < AXIS + LANE
          ? (path.span.find((_, interval) => hits(path, interval)) ?? -1)
          : spans.start.findIndex((_, each) => hits(spans, each) && Math.floor(below(each)) === 0);
      if (span >= 0) return span;
    }
    return -1;
  }

  /** @type {(period: Period, place: Place, chosen: number) => void} */
  paint(period, place, chosen) {
    const height = this.loadTop + LOAD;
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
    this.paintChain(scaled);
    this.paintSpans(scaled, place, chosen);
    const top = this.paintLoad(scaled, period);
    pen.clearRect(0, 0, GUTTER, height);
    pen.fillStyle = colours.faint;
    pen.fillText("chain", 6, AXIS + LANE / 2);
    if (this.laneTop[0] > this.laneTop[1] + GAP) pen.fillText("builders", 6, this.laneTop[1] + 8);
    pen.fillText("recipes", 6, this.laneTop[0] + 10);
    pen.fillText(top, 6, this.loadTop + 8);
    pen.fillText("busy", 6, this.loadTop + LOAD / 2);
    pen.fillText("0", 6, this.loadTop + LOAD - 7);
  }

  /** @type {(scaled: Scaled, period: Period, height: number) => void} */
  paintAxis({ pen, width, colours, x }, { from, to }, height) {
    const least = ((to - from) * 110) / Math.max(width, 110);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const digits = Math.max(6 - Math.floor(Math.log10(step)), 0);
    for (let time = Math.ceil(from / step) * step; time <= to; time += step) {
      pen.fillStyle = colours.rule;
      pen.fillRect(Math.round(x(time)), 4, 1, height);
      pen.fillStyle = colours.faint;
      pen.fillText(
        step >= 1e8 ? humanSeconds(time / 1e6) : `${(time / 1e6).toFixed(digits)} s`,
        x(time) + 4,
        AXIS / 2,
      );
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
  paintChain(scaled) {
    const { pen, colours } = scaled;
    const { critical_path: path, spans } = this.data;
    this.eachVisible(
      scaled,
      path,
      () => 0,
      (interval, left, size) => {
        pen.fillStyle = spans.holds[path.span[interval]] ? colours.builder : colours.chain;
        pen.fillRect(left, AXIS, size, LANE);
        this.label(scaled, path.span[interval], left, size, AXIS + 8);
        pen.fillStyle = colours.paper;
        for (let x = left + 3; path.inferred[interval] && x < left + size; x += 6)
          pen.fillRect(x, AXIS + LANE - 5, 3, 5);
      },
    );
  }

  /** @type {(scaled: Scaled, place: Place, chosen: number) => void} */
  paintSpans(scaled, place, chosen) {
    const { pen, colours, x } = scaled;
    const { spans, recipes } = this.data;
    const laneOf = (/** @type {number} */ span) => 2 * spans.lane[span] + spans.holds[span];
    this.eachVisible(scaled, spans, laneOf, (span, left, size) => {
      const recipe = spans.recipe[span];
      const outside =
        (place.recipe >= 0 && recipe !== place.recipe) ||
        (place.package >= 0 && recipes.package[recipe] !== place.package);
      const lane = this.laneHeight[spans.holds[span]];
      const [top, height] = [this.topOf(span), lane > 4 ? lane - 1 : lane];
      pen.globalAlpha = outside ? 0.35 : 1;
      pen.fillStyle = spans.holds[span]
        ? colours.builder
        : this.pathIntervalOf[span] >= 0
          ? colours.chain
          : colours.recipe;
      pen.fillRect(left, top, size, height);
      if (height >= 12) this.label(scaled, span, left, size, top + height / 2);
      const kernel = Math.min(x(spans.start[span] + (this.kernel[span] || 0)) - left, size);
      pen.fillStyle = colours.kernel;
      if (kernel > 0) pen.fillRect(left, top + height * 0.85, kernel, height * 0.15);
    });
    pen.globalAlpha = 1;
    if (chosen < 0) return;
    const left = Math.max(x(spans.start[chosen]), 0);
    const size = Math.min(x(spans.start[chosen] + spans.length[chosen]), scaled.width + 9) - left;
    pen.strokeStyle = colours.ink;
    pen.lineWidth = 2;
    if (size >= 0) pen.strokeRect(left, this.topOf(chosen), size, this.laneHeight[spans.holds[chosen]] - 1);
  }

  /**
   * The mean of each series from one time to another, in the recording that the first lies in. Of memory it
   * is the most, in bytes, or below 0 if that was not measured.
   * @type {(from: number, to: number) => { busy: number, kernel: number, recipes: number, cores: number, memory: number }}
   */
  loadIn(from, to) {
    const { loads } = this.data;
    const at = loads.start.findIndex((start, each) => from < start + loads.length[each]);
    const first = Math.max(Math.floor((from - loads.start[at]) / loads.step[at]), 0);
    const last = Math.max(Math.round((to - loads.start[at]) / loads.step[at]), first + 1);
    /** @param {number[] | null} series */
    const mean = (series) => {
      const part = series?.slice(first, last) ?? [];
      return part.reduce((sum, value) => sum + value, 0) / part.length / 100;
    };
    return {
      busy: mean(loads.busy[at]),
      kernel: mean(loads.kernel[at]),
      recipes: mean(loads.recipes[at]),
      cores: loads.cores[at],
      memory: (Math.max(-1, ...(loads.memory[at]?.slice(first, last) ?? [])) / 100) * 2 ** 20,
    };
  }

  /**
   * Gives the label of its top. An estimate above the number of cores is drawn at that number.
   * @type {(scaled: Scaled, period: Period) => string}
   */
  paintLoad({ pen, width, colours }, period) {
    const most = this.data.loads.cores.reduce((a, b) => Math.max(a, b), 1);
    const bottom = this.loadTop + LOAD;
    const scale = (LOAD - 8) / most;
    const peak = this.data.loads.memory.reduce((most, each) => Math.max(most, ...(each ?? [])), 1);
    const curve = new Path2D();
    for (let x = GUTTER; x < width; x++) {
      const load = this.loadIn(this.timeAt(period, x), this.timeAt(period, x + 1));
      for (const [cores, colour] of /** @type {const} */ ([
        [load.busy, colours.recipe],
        [load.kernel, colours.kernel],
      ])) {
        pen.fillStyle = colour;
        pen.fillRect(x, bottom, 1, -Math.min(cores, load.cores) * scale);
      }
      if (load.memory >= 0) curve.lineTo(x, bottom - ((100 * load.memory) / 2 ** 20 / peak) * (LOAD - 12));
    }
    pen.strokeStyle = colours.ink;
    pen.lineWidth = 1.5;
    pen.stroke(curve);
    dashedLine(pen, bottom - most * scale, GUTTER, width, colours.faint);
    return most === 1 ? "1 core" : `${most} cores`;
  }
}
