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
  const [columns, commands, rest, explanations] = text.split(" ");
  const [json, data] = await Promise.all([inflate(columns), inflate(rest).then(JSON.parse)]);
  const lines = json.split("\n").flatMap((line) => (line === "" ? [] : [JSON.parse(line)]));
  for (const group of data.groups) {
    /** @type {Record<string, number[][]>} */
    const pieces = {};
    for (const [name, key, values, count] of lines) {
      if (name !== group) continue;
      pieces[key] = [...(pieces[key] ?? []), count ? new Array(count).fill(values[0]) : values];
    }
    const joined = Object.entries(pieces).map(([key, [first, ...others]]) => [key, first.concat(...others)]);
    data[group] = restore(Object.fromEntries(joined));
  }
  return { ...data, commands: [], packed: { commands, explanations } };
}

/**
 * Only the table of processes shows them, so the page opens without them.
 * @param {Data} data
 */
export async function unpackCommands(data) {
  data.commands = (await inflate(data.packed.commands)).split("\0");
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

/** @type {Record<BinaryOp, (left: OfRow, right: OfRow) => OfRow>} */
const OPERATORS = {
  add: (left, right) => (row) => left(row) + right(row),
  subtract: (left, right) => (row) => left(row) - right(row),
  multiply: (left, right) => (row) => left(row) * right(row),
  divide: (left, right) => (row) => left(row) / (right(row) || Number.NaN),
  coalesce: (left, right) => (row) => {
    const value = left(row);
    return Number.isNaN(value) ? right(row) : value;
  },
};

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
    this.rowOfId = rows;
    const limits = scope.map(({ level, chosen }) => ({ of: ownerAt(data, level), chosen }));
    const isOutside = (/** @type {number} */ process) =>
      limits.some(({ of, chosen }) => !chosen[of(process)]);
    for (let process = 0; process < count; process++) {
      const id = owner(process);
      if (id < 0 || (limits.length > 0 && isOutside(process))) continue;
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
    return this.cached(input, (sums) => {
      const values = this.data.processes[input];
      const { peak } = this.data.inputs[input];
      const { rowOf } = this;
      for (let process = 0; process < values.length; process++) {
        const row = rowOf[process];
        const value = values[process];
        if (row < 0 || value === null) continue;
        sums[row] = peak ? Math.max(sums[row] || 0, value) : (sums[row] || 0) + value;
      }
    });
  }

  /**
   * Gives a metric of any row; it is worked out only for the rows that are asked for. Times are microseconds, to
   * the nearest nanosecond.
   * @type {(key: string) => OfRow}
   */
  metric(key) {
    const metric = this.data.metrics.find((each) => each.key === key);
    if (metric === undefined) return () => Number.NaN;
    const value = this.evaluator(metric.formula);
    return metric.unit === "seconds" ? (row) => Math.round(value(row) * 1e9) / 1e3 : value;
  }

  /**
   * As `evaluate` in user/model/formula.cpp.
   * @type {(formula: Formula) => OfRow}
   */
  evaluator(formula) {
    /** @type {(value: number) => OfRow} */
    const same = (value) => () => value;
    /** @type {(sums: Float64Array, unit: number) => OfRow} */
    const scaled = (sums, unit) => (row) => sums[row] * unit;
    switch (formula.op) {
      case "constant":
        return same(formula.value);
      case "total":
        return scaled(this.sum(formula.input), this.data.inputs[formula.input].unit);
      case "grand_total":
        return same(grandTotal(this.data, formula.input));
      case "wall_ns":
        return scaled(this.wall(), 1000);
      case "square_root": {
        const square = this.evaluator(formula.operands[0]);
        return (row) => Math.sqrt(square(row));
      }
      default:
        return OPERATORS[formula.op](
          this.evaluator(formula.operands[0]),
          this.evaluator(formula.operands[1]),
        );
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
