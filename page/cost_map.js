// Where the cost lies, as an icicle chart: source directories or tools, and below them their recipes.
import { Groups, ownerAt } from "./data.js";
import { byId, element } from "./dom.js";
import { human } from "./format.js";
import { link } from "./place.js";

const MOST_LEVELS = 5;
const NARROWEST_SHARE = 0.004;

/**
 * @typedef {object} Box
 * @property {string} name A whole path, or a tool. Empty for the top.
 * @property {number} time With all below it, in microseconds.
 * @property {Box | undefined} parent
 * @property {Box[]} children
 * @property {number[]} processes Those that are in this box, and in none below it.
 */

/**
 * Gives each box by its name.
 * @type {(data: Data, map: string, timeOf: OfRow) => Map<string, Box>}
 */
function boxesOf(data, map, timeOf) {
  /** @type {Map<string, Box>} */
  const boxes = new Map();
  /** @type {(name: string) => Box} */
  const boxNamed = (name) => {
    const known = boxes.get(name);
    if (known) return known;
    const parent =
      name === ""
        ? undefined
        : boxNamed(map === "tool" ? "" : name.slice(0, Math.max(name.lastIndexOf("/"), 0)));
    const box = { name, time: 0, parent, children: [], processes: [] };
    parent?.children.push(box);
    boxes.set(name, box);
    return box;
  };
  const [names, ids] =
    map === "tool" ? [data.tools.name, data.processes.tool] : [data.sources.name, data.processes.source];
  const leaves = names.map(boxNamed);
  for (let process = 0; process < ids.length; process++) {
    const leaf = leaves[ids[process]];
    const time = timeOf(process) || 0;
    leaf.processes.push(process);
    for (let box = /** @type {Box | undefined} */ (leaf); box; box = box.parent) box.time += time;
  }
  return boxes;
}

/**
 * The time of each recipe in a box, without the boxes below it.
 * @type {(data: Data, box: Box, timeOf: OfRow) => Map<number, number>}
 */
function recipesIn(data, box, timeOf) {
  const recipeOf = ownerAt(data, "recipe");
  const times = new Map();
  for (const process of box.processes)
    times.set(recipeOf(process), (times.get(recipeOf(process)) ?? 0) + (timeOf(process) || 0));
  return times;
}

/**
 * A directory that only holds one other is drawn as that one.
 * @type {(box: Box) => Box}
 */
const collapsed = (box) =>
  box.children.length === 1 && box.processes.length === 0 ? collapsed(box.children[0]) : box;

export class CostMap {
  /**
   * @param {Data} data
   * @param {import("./scope.js").Places} places
   */
  constructor(data, places) {
    this.data = data;
    this.places = places;
    this.processes = new Groups(data, ownerAt(data, "process"));
    const measured = (/** @type {OfRow} */ timeOf) => this.processes.ids.some((row) => timeOf(row) > 0);
    this.sizes = [
      ["cpu_s", "CPU time"],
      ["kernel_s", "kernel time"],
    ].filter(([key]) => data.processes.start.length > 0 && measured(this.processes.metric(key)));
    /** @type {OfRow} The time of a process, as the picture now shows it. */
    this.timeOf = () => 0;
    /** @type {Map<string, Map<string, Box>>} */
    this.cache = new Map();
    this.shown = "";
    byId("cost").hidden = this.sizes.length === 0;
    for (const type of ["pointerover", "focusin"]) {
      byId("cost-map").addEventListener(type, ({ target }) => {
        byId("cost-status").textContent = target instanceof Element ? (target.closest("a")?.title ?? "") : "";
      });
    }
  }

  /** @param {Place} place */
  show(place) {
    const map = place.map === "tool" ? "tool" : "tree";
    const size = (this.sizes.find(([key]) => key === place.size) ?? this.sizes[0])?.[0];
    const state = JSON.stringify([map, size, place.within]);
    if (size === undefined || state === this.shown) return;
    this.shown = state;
    this.timeOf = this.processes.metric(size);
    const boxes = this.cache.get(map + size) ?? boxesOf(this.data, map, this.timeOf);
    this.cache.set(map + size, boxes);
    const root = /** @type {Box} */ (boxes.get(""));
    const top = boxes.get(place.within ?? "") ?? root;

    /** @type {(changes: Place, text: string, current: boolean) => HTMLElement} */
    const choice = (changes, text, current) => {
      const anchor = link({ ...changes, at: "cost" }, text);
      if (current) anchor.setAttribute("aria-current", "true");
      return anchor;
    };
    byId("cost-choices").replaceChildren(
      choice({ map: "tree", within: undefined }, "by directory", map === "tree"),
      choice({ map: "tool", within: undefined }, "by tool", map === "tool"),
      ...this.sizes.map(([key, text]) => choice({ size: key }, text, key === size)),
    );
    const above = [];
    for (let box = top.parent; box; box = box.parent) {
      if (box === root || (collapsed(box) === box && box !== collapsed(root)))
        above.unshift(choice({ within: box.name || undefined }, box.name || "Everything", false));
    }
    byId("cost-trail").replaceChildren(...above);
    byId("cost-map").replaceChildren(this.draw(collapsed(top), "", top.time, root.time, 1));
    byId("cost-status").replaceChildren();
  }

  /** @type {(place: Place, name: string, label: string, time: number, all: number) => HTMLElement} */
  bar(place, name, label, time, all) {
    const seconds = human(time / 1e6, "seconds");
    const anchor = link(place, element("b", {}, label), element("span", {}, seconds));
    anchor.title = `${name}: ${seconds}, ${human(time / all, "share")} of all`;
    return anchor;
  }

  /**
   * `above` is the name of the box above it, and `width` the time that the whole picture stands for.
   * @type {(box: Box, above: string, width: number, all: number, level: number) => HTMLElement}
   */
  draw(box, above, width, all, level) {
    const name = box.name || "Everything";
    const label = above && name.startsWith(`${above}/`) ? name.slice(above.length + 1) : name;
    const bar = this.bar({ within: box.name || undefined, at: "cost" }, name, label, box.time, all);
    /** @type {(id: number, time: number) => HTMLElement} */
    const recipe = (id, time) => {
      const own = this.data.recipes.name[id];
      return element(
        "div",
        { class: "leaf" },
        this.bar(this.places.recipe(id), `recipe ${own}`, own, time, all),
      );
    };
    const parts = [
      ...box.children.map(collapsed).map((child) => ({
        time: child.time,
        draw: () => this.draw(child, box.name, width, all, level + 1),
      })),
      ...[...recipesIn(this.data, box, this.timeOf)].map(([id, time]) => ({
        time,
        draw: () => recipe(id, time),
      })),
    ];
    const drawn = parts
      .filter(({ time }) => level < MOST_LEVELS && time > 0 && time >= width * NARROWEST_SHARE)
      .sort((a, b) => b.time - a.time)
      .map(({ time, draw }) => {
        const part = draw();
        part.style.width = `${(100 * time) / box.time}%`;
        return part;
      });
    return element("div", {}, bar, element("div", { class: "below" }, ...drawn));
  }
}
