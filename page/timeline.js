// Zooms and pans the timeline, and chooses its recipes.
import { byId } from "./dom.js";
import { human, humanSeconds } from "./format.js";
import { GUTTER, Painter } from "./paint.js";
import { EVERYTHING } from "./place.js";

const SHORTEST_PERIOD = 100;

/** @type {Record<string, string>} */
const AFTER = {
  parent: "",
  input: ", after a target that its command names",
  slot: ", after a wait for a job slot (inferred from timing)",
  timing: " (inferred from timing)",
};

export class Timeline {
  /**
   * @param {Data} data
   * @param {(recipe: number) => void} open
   */
  constructor(data, open) {
    this.data = data;
    this.open = open;
    this.canvas = /** @type {HTMLCanvasElement} */ (byId("timeline"));
    this.painter = new Painter(data, this.canvas);
    this.wall = Math.max(data.wall, SHORTEST_PERIOD);
    this.period = { from: 0, to: this.wall };
    this.place = { ...EVERYTHING, view: "" };
    this.chosen = -1;
    byId("zoom-in").addEventListener("click", () => this.zoom(0.5));
    byId("zoom-out").addEventListener("click", () => this.zoom(2));
    byId("zoom-all").addEventListener("click", () => this.move(0, this.wall));
    this.canvas.addEventListener("keydown", (event) => this.pressed(event));
    this.followPointer();
  }

  draw() {
    const { from, to } = this.period;
    byId("range").textContent = `${humanSeconds((to - from) / 1e6)} from ${humanSeconds(from / 1e6)}`;
    this.painter.paint(this.period, this.place, this.chosen);
  }

  /** @type {(from: number, length: number) => void} */
  move(from, length) {
    const kept = Math.min(Math.max(length, SHORTEST_PERIOD), this.wall);
    const start = Math.min(Math.max(from, 0), this.wall - kept);
    this.period = { from: start, to: start + kept };
    this.draw();
  }

  /**
   * @param {number} factor
   * @param {number} [around]
   */
  zoom(factor, around) {
    const { from, to } = this.period;
    const { start, length } = this.data.spans;
    const middle = start[this.chosen] + length[this.chosen] / 2;
    const still = around ?? (middle >= from && middle <= to ? middle : (from + to) / 2);
    const wanted = Math.max((to - from) * factor, SHORTEST_PERIOD);
    this.move(still - ((still - from) * wanted) / (to - from), wanted);
  }

  /** @param {number} span */
  choose(span) {
    const { spans, recipes, critical_path: path } = this.data;
    const { cpu, kernel, pathIntervalOf } = this.painter;
    if (span >= 0) {
      const recipe = spans.recipe[span];
      const times = Object.entries({ wall: spans.length[span], CPU: cpu[span], kernel: kernel[span] })
        .filter(([, time]) => time >= 0)
        .map(([name, time]) => `${humanSeconds(time / 1e6)} ${name}`);
      const onPath =
        pathIntervalOf[span] >= 0 ? `; on the chain${AFTER[path.after[pathIntervalOf[span]]]}` : "";
      const dir = recipes.dir[recipe] ? `; in ${recipes.dir[recipe]}` : "";
      byId("timeline-status").textContent = `${recipes.name[recipe]}: ${times.join(", ")}${onPath}${dir}`;
    }
    if (span === this.chosen) return;
    this.chosen = span;
    this.draw();
  }

  /**
   * In order of starting, from the first one in sight.
   * @param {number} by
   */
  step(by) {
    const { start, length } = this.data.spans;
    const { from, to } = this.period;
    const inSight = (/** @type {number} */ span) => start[span] <= to && start[span] + length[span] >= from;
    const span = inSight(this.chosen) ? this.chosen + by : start.findIndex((time) => time >= from);
    if (start[span] === undefined) return;
    if (!inSight(span)) this.move(start[span] - (to - from) / 2, to - from);
    this.choose(span);
  }

  openChosen() {
    if (this.chosen >= 0) this.open(this.data.spans.recipe[this.chosen]);
  }

  /** @param {KeyboardEvent} event */
  pressed(event) {
    const { from, to } = this.period;
    /** @type {Record<string, () => void>} */
    const actions = {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      0: () => this.move(0, this.wall),
      ArrowLeft: () => this.move(from - (to - from) / 5, to - from),
      ArrowRight: () => this.move(from + (to - from) / 5, to - from),
      ArrowDown: () => this.step(1),
      ArrowUp: () => this.step(-1),
      Enter: () => this.openChosen(),
    };
    if (event.ctrlKey || event.metaKey || event.altKey || !(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
  }

  /** @param {PointerEvent} event */
  pointAt({ offsetX, offsetY }) {
    this.choose(this.painter.spanAt(this.period, offsetX, offsetY));
    const time = this.painter.timeAt(this.period, offsetX);
    const load = this.painter.loadIn(time, time);
    if (this.chosen >= 0 || offsetX < GUTTER || Number.isNaN(load.recipes)) return;
    const busy = load.busy >= 0 ? `, about ${human(load.busy, "number")} of ${load.cores} cores busy` : "";
    const memory = load.memory >= 0 ? `, ${human(load.memory, "bytes")} held` : "";
    byId("timeline-status").textContent =
      `At ${humanSeconds(time / 1e6)}: ${human(load.recipes, "count")} recipes running${busy}${memory}`;
  }

  followPointer() {
    /** @type {{ x: number, from: number, moved: boolean } | null} */
    let drag = null;
    this.canvas.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      drag = { x: event.clientX, from: this.period.from, moved: false };
      this.canvas.setPointerCapture(event.pointerId);
    });
    this.canvas.addEventListener("pointermove", (event) => {
      if (drag === null) return this.pointAt(event);
      const length = this.period.to - this.period.from;
      drag.moved ||= Math.abs(event.clientX - drag.x) > 3;
      if (drag.moved)
        this.move(
          drag.from - ((event.clientX - drag.x) / (this.canvas.clientWidth - GUTTER)) * length,
          length,
        );
    });
    this.canvas.addEventListener("pointerup", (event) => {
      if (drag?.moved !== false) return;
      this.pointAt(event);
      this.openChosen();
    });
    this.canvas.addEventListener("lostpointercapture", () => {
      drag = null;
    });
    // A plain wheel scrolls the page.
    const wheel = (/** @type {WheelEvent} */ event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.zoom(
        2 ** (Math.max(Math.min(event.deltaY, 60), -60) / 120),
        this.painter.timeAt(this.period, event.offsetX),
      );
    };
    this.canvas.addEventListener("wheel", wheel, { passive: false });
  }
}
