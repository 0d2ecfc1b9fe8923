// Zooms and pans the timeline, and chooses its recipes.
import { GUTTER } from "./canvas.js";
import { byId, element } from "./dom.js";
import { humanSeconds } from "./format.js";
import { Painter } from "./paint.js";
import { here, remember } from "./place.js";
import { chosenRecipes } from "./scope.js";

const SHORTEST_PERIOD = 100;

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
    /** @type {Limit[]} */
    this.limits = [];
    this.chosen = -1; // The span under the pointer, or that the keys have come to.
    this.opened = -1; // A span of the recipe that the address names.
    const entry = (/** @type {string[]} */ [kind, meaning]) =>
      element("li", {}, element("span", { class: `swatch ${kind}` }), meaning);
    byId("timeline-key").replaceChildren(...this.painter.key().map(entry));
    byId("zoom-in").addEventListener("click", () => this.zoom(0.5));
    byId("zoom-out").addEventListener("click", () => this.zoom(2));
    byId("zoom-all").addEventListener("click", () => this.move(0, this.wall));
    addEventListener("keydown", (event) => this.pressed(event));
    this.followPointer();
  }

  /** @type {(place: Place, limits: Limit[]) => void} */
  show(place, limits) {
    const [from, to] = [Number(place.from) * 1e6, Number(place.to) * 1e6];
    this.limits = limits;
    this.period = from < to ? this.fitted(from, to - from) : this.periodOfPackage();
    const [recipe] = chosenRecipes(limits);
    const { spans } = this.data;
    this.opened =
      recipe !== undefined && spans.recipe[this.chosen] === recipe
        ? this.chosen
        : spans.recipe.indexOf(recipe);
    this.chosen = this.opened;
    this.describe();
    this.draw();
  }

  /** The time of the chosen package's runs, which on a farm is a small part of all. */
  periodOfPackage() {
    const { spans, recipes } = this.data;
    const chosen = this.limits.find((limit) => limit.level === "package")?.chosen;
    let [from, to] = [this.wall, 0];
    for (const [span, recipe] of chosen ? spans.recipe.entries() : []) {
      if (!chosen?.[recipes.package[recipe]]) continue;
      from = Math.min(from, spans.start[span]);
      to = Math.max(to, spans.start[span] + spans.length[span]);
    }
    return from < to ? this.fitted(from, to - from) : { from: 0, to: this.wall };
  }

  draw() {
    if (this.data.spans.start.length === 0) return;
    const { from, to } = this.period;
    byId("range").textContent = `${humanSeconds((to - from) / 1e6)} from ${humanSeconds(from / 1e6)}`;
    this.painter.paint(this.period, this.limits, this.chosen >= 0 ? this.chosen : this.opened);
  }

  /** @type {(from: number, length: number) => import("./paint.js").Period} */
  fitted(from, length) {
    const kept = Math.min(Math.max(length, SHORTEST_PERIOD), this.wall);
    const start = Math.min(Math.max(from, 0), this.wall - kept);
    return { from: start, to: start + kept };
  }

  /**
   * @param {number} from
   * @param {number} length
   * @param {string} at The section that the address then names.
   */
  move(from, length, at = "when") {
    this.period = this.fitted(from, length);
    const zoomed = length < this.wall || this.limits.some((limit) => limit.level === "package");
    /** @param {number} time */
    const seconds = (time) => (zoomed ? String(Math.round(time) / 1e6) : undefined);
    remember({ from: seconds(this.period.from), to: seconds(this.period.to), at });
    this.draw();
  }

  /**
   * The time `around` stays where it is. Without one, zooming in goes to the chosen recipe.
   * @param {number} factor
   * @param {number} [around]
   */
  zoom(factor, around) {
    const { from, to } = this.period;
    const { start, length } = this.data.spans;
    const wanted = Math.max((to - from) * factor, SHORTEST_PERIOD);
    const span = this.chosen >= 0 ? this.chosen : this.opened;
    if (around === undefined && factor < 1 && span >= 0)
      return this.move(start[span] + (length[span] - wanted) / 2, wanted);
    const still = around ?? (from + to) / 2;
    this.move(still - ((still - from) * wanted) / (to - from), wanted);
  }

  describe() {
    const { spans, recipes } = this.data;
    const { cpu, kernel, failed } = this.painter;
    const span = this.chosen;
    const recipe = spans.recipe[span];
    if (span < 0) return byId("timeline-status").replaceChildren();
    const facts = Object.entries({ wall: spans.length[span], CPU: cpu(span), kernel: kernel(span) })
      .filter(([, time]) => time > 0)
      .map(([name, time]) => `${humanSeconds(time / 1e6)} ${name}`);
    facts.unshift(`started at ${humanSeconds(spans.start[span] / 1e6)}`);
    if (failed[span]) facts.unshift(recipes.ending[recipe]);
    if (spans.critical[span]) facts.push("on the critical path");
    const dir = recipes.dir[recipe] && recipes.dir[recipe] !== "." ? ` in ${recipes.dir[recipe]}` : "";
    byId("timeline-status").textContent = `${recipes.name[recipe]}${dir}: ${facts.join(", ")}`;
  }

  /** @param {number} span */
  choose(span) {
    if (span === this.chosen) return;
    this.chosen = span;
    this.describe();
    this.draw();
  }

  /** @param {number} span */
  inSight(span) {
    const { start, length } = this.data.spans;
    return start[span] <= this.period.to && start[span] + length[span] >= this.period.from;
  }

  /**
   * @param {number} span
   * @param {string} [at] As for `move`.
   */
  panTo(span, at) {
    const length = this.period.to - this.period.from;
    if (!this.inSight(span)) this.move(this.data.spans.start[span] - length / 2, length, at);
  }

  panToOpened() {
    if (this.opened >= 0) this.panTo(this.opened, here().at ?? "tables");
  }

  /**
   * In order of starting, from the first one in sight.
   * @param {number} by
   */
  step(by) {
    const { start } = this.data.spans;
    const span = this.inSight(this.chosen)
      ? this.chosen + by
      : start.findIndex((time) => time >= this.period.from);
    if (start[span] === undefined) return;
    this.panTo(span);
    this.choose(span);
  }

  openChosen() {
    if (this.chosen >= 0) this.open(this.data.spans.recipe[this.chosen]);
  }

  /**
   * The keys that zoom also work outside the timeline, since opening a recipe moves the focus to its table.
   * @param {KeyboardEvent} event
   */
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
    const zooms = event.key.length === 1 && !(event.target instanceof HTMLInputElement);
    if (byId("when").hidden || !(zooms || event.target === this.canvas)) return;
    event.preventDefault();
    actions[event.key]();
    this.canvas.scrollIntoView({ block: "nearest" });
  }

  /** @param {PointerEvent} event */
  pointAt({ offsetX, offsetY }) {
    this.choose(this.painter.spanAt(this.period, offsetX, offsetY));
    const time = this.painter.timeAt(this.period, offsetX);
    if (this.chosen >= 0 || offsetX < GUTTER) return;
    byId("timeline-status").textContent =
      `At ${humanSeconds(time / 1e6)}: ${this.painter.strips.describe(time)}`;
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
    this.canvas.addEventListener("pointerleave", () => this.choose(this.opened));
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
