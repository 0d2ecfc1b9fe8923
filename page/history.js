// Each package's runs over time, for a live recorder's folder.
import { storedCells } from "./data.js";
import { byId, element } from "./dom.js";
import { counted, human } from "./format.js";
import { plot } from "./plot.js";
import { openingPackage } from "./scope.js";
import { failedRows, placeOfRun } from "./stored.js";

const MOST_SMALL_DOTS = 100;
const MOST_DOTS = 1000;

/** @typedef {{ row: number, time: number, wall: number, cpu: Value, state: "succeeded" | "failed" | "unfinished" }} PackageRun */

export class RunHistory {
  /** @param {Data} data */
  constructor(data) {
    this.data = data;
    const [names, starts, walls, cpus, codes, partials] = [
      "name",
      "start",
      "wall_s",
      "cpu_s",
      "exit_code",
      "partial",
    ].map((key) => storedCells(data, "package", key));
    const failed = failedRows(data, "package");
    /** @type {Map<string, PackageRun[]>} In order of starting, as the table is. */
    this.runs = new Map();
    for (const [row, name] of names.entries()) {
      if (starts[row] === null) continue;
      const state = failed?.(row)
        ? "failed"
        : codes[row] === 0 && !partials[row]
          ? "succeeded"
          : "unfinished";
      if (!this.runs.has(String(name))) this.runs.set(String(name), []);
      this.runs.get(String(name))?.push({
        row,
        time: Date.parse(String(starts[row])),
        wall: Number(walls[row]),
        cpu: cpus[row],
        state,
      });
    }
  }

  /**
   * Runs that began in one second are still in order.
   * @type {(runs: PackageRun[], from: number, to: number) => import("./plot.js").Point[]}
   */
  points(runs, from, to) {
    const starts = storedCells(this.data, "package", "start");
    return runs.map((run, at) => ({
      x: to > from ? (run.time - from) / (to - from) : (at + 0.5) / runs.length,
      y: run.wall,
      kind: run.state,
      title: `${starts[run.row]}: ${human(run.wall, "seconds")}, ${run.state}`,
    }));
  }

  /** @returns {Sheet} */
  sheet() {
    const [names, runs] = [[...this.runs.keys()], [...this.runs.values()]];
    const from = runs.reduce((first, each) => Math.min(first, each[0].time), Number.POSITIVE_INFINITY);
    const to = runs.reduce((last, each) => Math.max(last, each[each.length - 1].time), 0);
    const walls = runs.map((each) => each.filter((run) => run.state === "succeeded").map((run) => run.wall));
    const failures = runs.map((each) => each.filter((run) => run.state === "failed").length);
    /** @param {number[]} times */
    const median = (times) => {
      const sorted = Float64Array.from(times).sort();
      return times.length > 0 ? (sorted[(times.length - 1) >> 1] + sorted[times.length >> 1]) / 2 : null;
    };
    /** @param {PackageRun[]} each */
    const cpu = (each) =>
      each.some((run) => run.cpu !== null) ? each.reduce((sum, run) => sum + Number(run.cpu), 0) : null;
    return {
      view: "history",
      rows: [...names.keys()],
      columns: [
        {
          key: "name",
          heading: "package",
          unit: "text",
          value: (row) => names[row],
          link: (row) => openingPackage("package", { package: names[row] }),
        },
        { key: "runs", heading: "runs", unit: "count", value: (row) => runs[row].length },
        { key: "failed", heading: "failed", unit: "count", value: (row) => failures[row] },
        { key: "median_s", heading: "median wall", unit: "seconds", value: (row) => median(walls[row]) },
        {
          key: "latest_s",
          heading: "latest wall",
          unit: "seconds",
          value: (row) => walls[row].at(-1) ?? null,
        },
        { key: "cpu_s", heading: "cpu, all runs", unit: "seconds", value: (row) => cpu(runs[row]) },
      ],
      sort: "cpu_s",
      notes: [
        `A dot is one of a package's last ${MOST_SMALL_DOTS} runs, as high as its wall time: red if it failed, and hollow if it was not recorded from start to end. The median and the latest are of runs that succeeded. To tell a change from noise, run ktrace diff DIR --split TIME.`,
      ],
      failed: (row) => runs[row].at(-1)?.state === "failed",
      plot: {
        after: "name",
        heading: "wall time of each run",
        draw: () => (row) =>
          plot(this.points(runs[row].slice(-MOST_SMALL_DOTS), from, to), { height: 30, unit: "seconds" }),
      },
    };
  }

  /**
   * Draws the chosen package's runs large.
   * @param {Place} place
   */
  show(place) {
    const runs = this.runs.get(place.package ?? "")?.slice(-MOST_DOTS);
    byId("runs").hidden = runs === undefined || place.recipe !== undefined;
    if (runs === undefined) return;
    const ends = [runs[0].time, runs[runs.length - 1].time];
    const ids = storedCells(this.data, "package", "package_run");
    const longest = runs.reduce((most, run) => (run.wall > most.wall ? run : most));
    const points = this.points(runs, ends[0], ends[1]).map((point, at) => {
      const chosen = ids[runs[at].row] === place.run;
      return {
        ...point,
        kind: `${point.kind}${chosen ? " chosen" : ""}`,
        labelled: chosen || (runs[at] === longest && place.run === undefined),
        place: placeOfRun(this.data, runs[at].row),
      };
    });
    const [first, last] = ends.map((time) => new Date(time).toISOString().replace(".000", ""));
    byId("runs").replaceChildren(
      element("h3", {}, `Wall time of ${place.package}: ${counted(runs.length, "run")}`),
      plot(points, { height: 150, unit: "seconds", ticks: [] }),
      element("p", { class: "note ends" }, element("span", {}, first), element("span", {}, last)),
    );
  }
}
