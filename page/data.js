// Unpacks the data, adds up processes, and works out their metrics.

/** @param {string} base64 */
export function inflate(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  const stream = /** @type {ReadableStream<Uint8Array>} */ (new Response(bytes).body);
  return new Response(stream.pipeThrough(new DecompressionStream("deflate"))).text();
}

/**
 * A column whose key starts with "+" holds steps. A group with no things has no columns at all.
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

/**
 * user/render/html/packing.h has the format.
 * @type {(text: string) => Promise<Data>}
 */
export async function unpack(text) {
  if (!text.endsWith(" .")) throw new Error("its file is cut short; copy it again");
  const packs = text.split(" ");
  const [json, commands] = await Promise.all(packs.slice(0, 2).map(inflate));
  const lines = json.split("\n").map((line) => JSON.parse(line));
  const data = lines.pop();
  for (const group of data.groups) {
    /** @type {Record<string, number[][]>} */
    const pieces = {};
    for (const [name, key, values] of lines) {
      if (name === group) pieces[key] = [...(pieces[key] ?? []), values];
    }
    const columns = Object.entries(pieces).map(([key, [first, ...rest]]) => [key, first.concat(...rest)]);
    data[group] = restore(Object.fromEntries(columns));
  }
  return { ...data, commands: commands.split("\0"), explanations: packs[2] };
}

/** @type {(data: Data, level: Level | "span" | "process") => (process: number) => number} */
export function ownerAt({ processes, spans, recipes }, level) {
  if (level === "process") return (process) => process;
  if (level === "recipe" || level === "trigger") return (process) => spans[level][processes.span[process]];
  if (level === "package") return (process) => recipes.package[spans.recipe[processes.span[process]]];
  return (process) => processes[level][process];
}

/**
 * Whether an `ending` says that it failed.
 * @param {string} ending
 */
export const isFailure = (ending) =>
  ending.startsWith("died") || (ending.startsWith("exited") && ending !== "exited 0");

/**
 * The cells of one column of a stored table. Empty if the page has no such column.
 * @type {(data: Data, view: string, key: string) => Value[]}
 */
export function storedCells({ tables }, view, key) {
  return tables.columns[tables.view.indexOf(view)]?.find((column) => column.key === key)?.cells ?? [];
}

export const CAUSES = /** @type {const} */ (["lookup", "io", "memory", "fault", "spawn", "exit", "other"]);

/** @type {(values: Float64Array, factor: number) => Float64Array} */
function scaled(values, factor) {
  const result = values.slice();
  for (let row = 0; factor !== 1 && row < result.length; row++) result[row] *= factor;
  return result;
}

/**
 * Overwrites `left` with the result.
 * @type {(op: BinaryOp, left: Float64Array, right: Float64Array) => Float64Array}
 */
function combine(op, left, right) {
  const rows = left.length;
  if (op === "add") for (let row = 0; row < rows; row++) left[row] += right[row];
  if (op === "subtract") for (let row = 0; row < rows; row++) left[row] -= right[row];
  if (op === "multiply") for (let row = 0; row < rows; row++) left[row] *= right[row];
  if (op === "divide") for (let row = 0; row < rows; row++) left[row] /= right[row] || Number.NaN;
  if (op === "coalesce")
    for (let row = 0; row < rows; row++) if (Number.isNaN(left[row])) left[row] = right[row];
  return left;
}

/**
 * An input, folded over all the processes of the page.
 * @type {(data: Data, input: string) => number}
 */
function grandTotal({ processes, inputs }, input) {
  const { unit, peak } = inputs[input];
  let total = Number.NaN;
  for (const value of processes[input]) {
    if (value !== null) total = peak ? Math.max(total || 0, value) : (total || 0) + value;
  }
  return total * unit;
}

// The processes of a scope, in rows by what they belong to. NaN is "not measured".
export class Groups {
  /**
   * @param {Data} data
   * @param {(process: number) => number} owner Gives -1 for a process that is in no row.
   * @param {Limit[]} scope
   */
  constructor(data, owner, scope = []) {
    this.data = data;
    /** @type {number[]} The thing of each row. */
    this.ids = [];
    /** @type {number[]} Its first process. */
    this.firsts = [];
    /** @type {Map<string, Float64Array>} */
    this.cache = new Map();
    const count = data.processes.start.length;
    this.rowOf = new Int32Array(count).fill(-1);
    const rows = new Int32Array(Math.max(count, data.spans.start.length)).fill(-1);
    const limits = scope.map(({ level, chosen }) => ({ of: ownerAt(data, level), chosen }));
    for (let process = 0; process < count; process++) {
      const id = owner(process);
      if (id < 0 || limits.some((limit) => !limit.chosen[limit.of(process)])) continue;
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

  /**
   * One of the inputs, folded over each row. It stays in the input's unit.
   * @param {string} input
   */
  sum(input) {
    return this.cached(`input ${input}`, (sums) => {
      const values = this.data.processes[input];
      const { peak } = this.data.inputs[input];
      for (let process = 0; process < values.length; process++) {
        const row = this.rowOf[process];
        const value = values[process];
        if (row < 0 || value === null) continue;
        sums[row] = peak ? Math.max(sums[row] || 0, value) : (sums[row] || 0) + value;
      }
    });
  }

  /**
   * A metric of each row. Times are microseconds, to the nearest nanosecond.
   * @param {string} key
   */
  metric(key) {
    return this.cached(`metric ${key}`, (values) => {
      const metric = this.data.metrics.find((each) => each.key === key);
      if (metric === undefined) return;
      values.set(this.evaluate(metric.formula));
      if (metric.unit !== "seconds") return;
      for (let row = 0; row < values.length; row++) values[row] = Math.round(values[row] * 1e9) / 1e3;
    });
  }

  /**
   * As `evaluate` in user/model/formula.cpp, for all rows at once. The result is a new array.
   * @type {(formula: Formula) => Float64Array}
   */
  evaluate(formula) {
    const same = (/** @type {number} */ value) => new Float64Array(this.ids.length).fill(value);
    switch (formula.op) {
      case "constant":
        return same(formula.value);
      case "total":
        return scaled(this.sum(formula.input), this.data.inputs[formula.input].unit);
      case "grand_total":
        return same(grandTotal(this.data, formula.input));
      case "wall_ns":
        return scaled(this.wall(), 1000);
      case "square_root":
        return this.evaluate(formula.operands[0]).map(Math.sqrt);
      default:
        return combine(formula.op, this.evaluate(formula.operands[0]), this.evaluate(formula.operands[1]));
    }
  }

  // The time during which a row had a live process. They come in order of starting.
  wall() {
    return this.cached("wall", (sums) => {
      const { start, length } = this.data.processes;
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
