// The strips at the foot of the timeline: busy cores, queueing for a CPU, and memory.
import { dashedLine, GUTTER } from "./canvas.js";
import { counted, human } from "./format.js";

const STRIP = 52;
const STRIP_GAP = 8;
const HUNDREDTH_OF_MIB = 2 ** 20 / 100;

export class Strips {
  /** @param {Data["loads"]} loads */
  constructor(loads) {
    this.loads = loads;
    /** @param {Series} series */
    const highest = (series) =>
      loads[series].reduce((most, each) => (each ?? []).reduce((a, b) => Math.max(a, b), most), -1);
    const cores = loads.cores.reduce((a, b) => Math.max(a, b), 1);
    const queued = Math.max(Math.ceil(highest("queued") / 100), cores);
    const peak =
      loads.peak.reduce((a, b) => Math.max(a ?? 0, b ?? 0), 0) || highest("memory") * HUNDREDTH_OF_MIB;
    /** @type {{ name: string, series: Series[], most: number, top: string }[]} */
    const all = [
      { name: "busy", series: ["busy", "kernel"], most: cores, top: counted(cores, "core") },
      { name: "queueing", series: ["queued"], most: queued, top: human(queued, "count") },
      { name: "memory", series: ["memory"], most: peak, top: human(peak, "bytes") },
    ];
    this.strips = all.filter(({ series }) => highest(series[0]) >= 0);
    this.height = this.strips.length * (STRIP + STRIP_GAP);
  }

  /** @param {Series} series */
  has(series) {
    return this.loads[series].some((each) => each !== null);
  }

  /**
   * A series from one time to another, in the recording that the first lies in: its mean, or of memory the
   * most, in bytes. NaN if it was not measured.
   * @type {(series: Series, from: number, to: number) => number}
   */
  valueIn(series, from, to) {
    const { loads } = this;
    const at = loads.start.findIndex((start, each) => from < start + loads.length[each]);
    const first = Math.max(Math.floor((from - loads.start[at]) / loads.step[at]), 0);
    const last = Math.max(Math.round((to - loads.start[at]) / loads.step[at]), first + 1);
    const part = loads[series][at]?.slice(first, last) ?? [];
    if (part.length === 0) return Number.NaN;
    if (series === "memory") return Math.max(...part) * HUNDREDTH_OF_MIB;
    return part.reduce((sum, value) => sum + value, 0) / part.length / 100;
  }

  /** @param {number} time */
  describe(time) {
    /** @type {[Series, (value: number) => string][]} */
    const words = [
      ["recipes", (value) => `${counted(Math.round(value), "recipe")} running`],
      ["busy", (value) => `about ${value.toFixed(1)} cores busy`],
      ["queued", (value) => `${value.toFixed(1)} threads queueing for a CPU`],
      ["memory", (value) => `${human(value, "bytes")} held`],
    ];
    return words
      .flatMap(([series, text]) => {
        const value = this.valueIn(series, time, time);
        return Number.isNaN(value) ? [] : text(value);
      })
      .join(", ");
  }

  /**
   * An estimate above a strip's top is drawn at the top.
   * @type {(surface: import("./canvas.js").Surface, from: number, timeAt: (x: number) => number) => void}
   */
  paint({ pen, width, colours }, from, timeAt) {
    const inks = { ...colours, busy: colours.recipe, recipes: colours.recipe };
    for (const [at, { name, series, most, top }] of this.strips.entries()) {
      const bottom = from + (at + 1) * (STRIP + STRIP_GAP);
      for (const each of series) {
        pen.fillStyle = inks[each];
        for (let x = GUTTER; x < width; x++)
          pen.fillRect(
            x,
            bottom,
            1,
            -STRIP * Math.min(this.valueIn(each, timeAt(x), timeAt(x + 1)) / most, 1),
          );
      }
      dashedLine(pen, bottom - STRIP, GUTTER, width, colours.faint);
      pen.fillText(top, 6, bottom - STRIP + 4);
      pen.fillStyle = colours.ink;
      pen.fillText(name, 6, bottom - STRIP / 2 + 4);
    }
  }
}
