// Unpacks the data, and adds up processes.

/** @param {string} base64 */
function inflate(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  const stream = /** @type {ReadableStream<Uint8Array>} */ (new Response(bytes).body);
  return new Response(stream.pipeThrough(new DecompressionStream("deflate"))).text();
}

/**
 * An array whose key starts with "+" holds steps. A group with no things has no arrays at all.
 * @param {Record<string, number[]>} group
 */
function restore(group) {
  for (const [key, numbers] of Object.entries(group)) {
    if (!key.startsWith("+")) continue;
    for (let at = 1; at < numbers.length; at++) numbers[at] += numbers[at - 1];
    group[key.slice(1)] = numbers;
  }
  return Object.keys(group).length > 0 ? group : new Proxy(group, { get: () => [] });
}

/** @type {(text: string) => Promise<Data>} */
export async function unpack(text) {
  const [json, commands] = await Promise.all(text.split(" ").map(inflate));
  const data = JSON.parse(json);
  for (const [key, group] of Object.entries(data)) {
    if (group !== null && typeof group === "object") data[key] = restore(group);
  }
  return { ...data, commands: commands.split("\n") };
}

/** @type {(data: Data, level: Level | "span" | "process") => (process: number) => number} */
export function ownerAt({ processes, spans, recipes }, level) {
  if (level === "process") return (process) => process;
  if (level === "recipe") return (process) => spans.recipe[processes.span[process]];
  if (level === "package") return (process) => recipes.package[spans.recipe[processes.span[process]]];
  return (process) => processes[level][process];
}

/** @type {Level[]} */
export const LEVELS = ["package", "recipe", "compile", "tool"];
export const CAUSES = /** @type {const} */ (["lookup", "io", "memory", "fault", "spawn", "exit", "other"]);

// The processes of a scope, in rows by what they belong to. NaN is "not measured".
export class Groups {
  /**
   * @param {Data} data
   * @param {Level | "span" | "process"} level
   * @param {Partial<Scope>} scope
   */
  constructor(data, level, scope) {
    this.processes = data.processes;
    /** @type {number[]} The thing of each row. */
    this.ids = [];
    /** @type {number[]} Its first process. */
    this.firsts = [];
    /** @type {Map<string, Float64Array>} */
    this.cache = new Map();
    const count = data.processes.start.length;
    this.rowOf = new Int32Array(count).fill(-1);
    const rows = new Int32Array(Math.max(count, data.spans.start.length)).fill(-1);
    const owner = ownerAt(data, level);
    const limits = LEVELS.filter((each) => (scope[each] ?? -1) >= 0).map((each) => ({
      of: ownerAt(data, each),
      id: scope[each],
    }));
    for (let process = 0; process < count; process++) {
      const id = owner(process);
      if (id < 0 || limits.some((limit) => limit.of(process) !== limit.id)) continue;
      if (rows[id] < 0) {
        rows[id] = this.ids.push(id) - 1;
        this.firsts.push(process);
      }
      this.rowOf[process] = rows[id];
    }
  }

  /** @type {(key: string, fill: (sums: Float64Array) => void) => Float64Array} */
  cached(key, fill) {
    let sums = this.cache.get(key);
    if (sums === undefined) {
      sums = new Float64Array(this.ids.length).fill(Number.NaN);
      fill(sums);
      this.cache.set(key, sums);
    }
    return sums;
  }

  /** @param {Counter} counter */
  sum(counter) {
    return this.cached(counter, (sums) => {
      const values = this.processes[counter];
      const peak = counter === "max_rss_bytes";
      for (let process = 0; process < values.length; process++) {
        const row = this.rowOf[process];
        const value = values[process];
        if (row < 0 || value === null) continue;
        sums[row] = peak ? Math.max(sums[row] || 0, value) : (sums[row] || 0) + value;
      }
    });
  }

  kernel() {
    return this.cached("kernel", (sums) => {
      sums.fill(0);
      for (const cause of CAUSES) {
        const part = this.sum(`${cause}_ns`);
        for (let row = 0; row < sums.length; row++) sums[row] += part[row];
      }
    });
  }

  // As in user/model/metrics.cpp: a row that met no tick gets the share of the whole.
  system() {
    return this.cached("system", (sums) => {
      const [user, system, run] = [this.sum("user_tick_ns"), this.sum("system_tick_ns"), this.sum("run_ns")];
      const total = (/** @type {(number | null)[]} */ values) =>
        Number(values.reduce((a, b) => Number(a) + Number(b), 0));
      const allSystem = total(this.processes.system_tick_ns);
      const usual = allSystem / (allSystem + total(this.processes.user_tick_ns)) || 0;
      for (let row = 0; row < sums.length; row++) {
        const ticks = user[row] + system[row];
        sums[row] = run[row] * (ticks > 0 ? system[row] / ticks : usual);
      }
    });
  }

  // The time during which a row had a live process. They come in order of starting.
  wall() {
    return this.cached("wall", (sums) => {
      const { start, length } = this.processes;
      const covered = new Float64Array(sums.length);
      sums.fill(0);
      for (let process = 0; process < start.length; process++) {
        const row = this.rowOf[process];
        const end = start[process] + length[process];
        if (row < 0 || end <= covered[row]) continue;
        sums[row] += end - Math.max(start[process], covered[row]);
        covered[row] = end;
      }
    });
  }
}
