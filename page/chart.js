// The chart of open and stat calls per compiler invocation.
import { dashedLine, GUTTER, surfaceOf } from "./canvas.js";
import { Groups, ownerAt } from "./data.js";
import { byId } from "./dom.js";
import { counted, human } from "./format.js";

const PANEL = 96;
const WIDEST_COLUMN = 36;
const FAMILIES = /** @type {const} */ (["open", "stat"]);

export class Chart {
  /**
   * @param {Data} data
   * @param {(recipe: number, compile: number) => void} open
   */
  constructor(data, open) {
    this.data = data;
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("chart"));
    this.groups = new Groups(data, ownerAt(data, "compile"));
    /** @type {number[]} */
    this.rows = [];
    this.chosen = -1;
    const openChosen = () => {
      const row = this.rows[this.chosen];
      if (row !== undefined) open(ownerAt(data, "recipe")(this.groups.firsts[row]), this.groups.ids[row]);
    };
    const point = (/** @type {MouseEvent} */ event) =>
      this.choose(Math.floor((event.offsetX - GUTTER) / this.columnWidth()));
    this.canvas.addEventListener("pointermove", point);
    this.canvas.addEventListener("click", (event) => {
      if (point(event)) openChosen();
    });
    this.canvas.addEventListener("keydown", (event) => {
      if (event.key === "ArrowRight") this.choose(this.chosen + 1);
      if (event.key === "ArrowLeft") this.choose(this.chosen - 1);
      if (event.key === "Enter") openChosen();
    });
  }

  /**
   * It follows the reader into a package, but no further: a recipe seldom has two compiles.
   * @param {Limit[]} limits
   */
  show(limits) {
    const { ids, firsts } = this.groups;
    if (ids.length === 0) return;
    /** @type {(level: Level) => Uint8Array | undefined} */
    const chosenAt = (level) => limits.find((limit) => limit.level === level)?.chosen;
    const [packages, compiles] = [chosenAt("package"), chosenAt("compile")];
    const [opens, stats] = FAMILIES.map((family) => this.groups.sum(family));
    const owner = ownerAt(this.data, "package");
    // The estimate for one compile is too rough to draw.
    const estimated = this.groups.metric("estimated");
    this.rows = ids
      .map((_, row) => row)
      .filter((row) => this.data.compiles.kind[ids[row]] === "compile" && opens[row] >= 0)
      .filter((row) => estimated(row) !== 1)
      .filter((row) => packages === undefined || packages[owner(firsts[row])])
      .sort((a, b) => opens[b] + stats[b] - opens[a] - stats[a]);
    this.chosen = this.rows.findIndex((row) => compiles?.[ids[row]]);
    byId("lookups").hidden = this.rows.length === 0;
    this.draw();
  }

  columnWidth() {
    return Math.min((this.canvas.clientWidth - GUTTER) / this.rows.length, WIDEST_COLUMN);
  }

  /** @param {number} index */
  choose(index) {
    if (this.rows[index] === undefined) return false;
    if (index === this.chosen) return true;
    this.chosen = index;
    this.draw();
    return true;
  }

  draw() {
    if (this.rows.length === 0) return;
    const surface = surfaceOf(this.canvas, FAMILIES.length * PANEL);
    const medians = FAMILIES.map(
      (family, panel) => `${human(this.drawPanel(surface, family, (panel + 1) * PANEL), "count")} ${family}`,
    );
    const row = this.rows[this.chosen];
    /** @param {string} counter */
    const count = (counter) => human(this.groups.sum(counter)[row], "count");
    byId("chart-status").textContent =
      row === undefined
        ? `${counted(this.rows.length, "compile")}, with a median of ${medians.join(" and ")}`
        : `${this.data.compiles.name[this.groups.ids[row]]}: ${FAMILIES.map((family) => `${count(family)} ${family} (${count(`${family}_failed`)} failed)`).join(", ")}`;
  }

  /**
   * Gives the median.
   * @type {(surface: import("./canvas.js").Surface, family: "open" | "stat", bottom: number) => number}
   */
  drawPanel({ pen, width, colours }, family, bottom) {
    const [all, failed] = [this.groups.sum(family), this.groups.sum(`${family}_failed`)];
    const sorted = new Float64Array(this.rows.map((row) => all[row])).sort();
    const most = sorted[sorted.length - 1];
    const median = Math.floor((sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2);
    const scale = (PANEL - 12) / Math.max(most, 1);
    const step = this.columnWidth();
    const size = step > 3 ? step - 1 : Math.ceil(step);
    const xOf = (/** @type {number} */ index) => (step > 3 ? index * step : Math.floor(index * step));
    for (const [counts, colour] of /** @type {const} */ ([
      [all, colours.recipe],
      [failed, colours.critical],
    ])) {
      pen.fillStyle = colour;
      // Compiles that share a pixel show as the highest of them.
      for (let index = 0; index < this.rows.length; ) {
        const x = xOf(index);
        let highest = 0;
        for (; index < this.rows.length && xOf(index) === x; index++)
          highest = Math.max(highest, counts[this.rows[index]]);
        pen.fillRect(GUTTER + x, bottom, size, -highest * scale);
      }
    }
    dashedLine(pen, bottom - median * scale, GUTTER, width, colours.faint);
    pen.strokeStyle = colours.ink;
    if (this.chosen >= 0)
      pen.strokeRect(GUTTER + this.chosen * step, bottom, size, -all[this.rows[this.chosen]] * scale);
    pen.fillText(human(most, "count"), 6, bottom - PANEL + 12);
    pen.fillText("0", 6, bottom - 7);
    pen.fillStyle = colours.ink;
    pen.fillText(family, 6, bottom - PANEL / 2 + 3);
    return median;
  }
}
