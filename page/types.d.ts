// The data that user/render/html/page_data.cpp packs. Each group is an object of arrays, one element a thing.
// Times are microseconds, and an index of -1 is "none".

type Value = string | number | boolean | null;
type Unit = "text" | "id" | "count" | "seconds" | "moment" | "bytes" | "number";

interface Intervals {
  start: number[];
  length: number[];
}

type BinaryOp = "add" | "subtract" | "multiply" | "divide" | "coalesce";

// See user/model/formula.h.
type Formula =
  | { op: "constant"; value: number }
  | { op: "total" | "grand_total"; input: string }
  | { op: "wall_ns" }
  | { op: "square_root" | BinaryOp; operands: Formula[] };

interface Metric {
  key: string;
  heading: string;
  unit: Unit;
  formula: Formula;
}

// It also has a column for each of the inputs.
type Processes = Intervals & {
  span: number[];
  compile: number[];
  tool: number[];
  pid: number[];
  ending: string[];
} & Record<string, (number | null)[]>;

interface Data {
  view: string;
  sort: string;
  top: number | null;
  wall: number;
  command_width: number | null;
  commands: string[];
  metrics: Metric[]; // In the order of their columns.
  inputs: Record<string, { unit: number; peak: boolean }>; // A process's value is a number of such units.
  packages: { name: string[]; host: string[]; began: string[]; ending: string[] };
  recipes: { name: string[]; dir: string[]; package: number[] };
  compiles: { name: string[]; kind: string[]; compiler: string[] };
  tools: { name: string[] };
  processes: Processes;
  spans: Intervals & { recipe: number[]; holds: number[]; guessed: number[]; lane: number[] };
  critical_path: Intervals & { span: number[]; after: string[]; inferred: boolean[] };
  idle: Intervals;
  // Each series is in hundredths, and memory in those of a MiB.
  loads: Intervals & { step: number[]; cores: number[] } & Record<
      "busy" | "kernel" | "recipes" | "memory",
      (number[] | null)[]
    >;
  tables: {
    view: string[];
    legend: string[];
    size: number[];
    columns: { key: string[]; heading: string[]; unit: Unit[] }[];
    cells: Record<string, Value[]>[];
  };
}

type Level = "package" | "recipe" | "compile" | "tool";
type Scope = Record<Level, number>;

interface Place extends Scope {
  view: string;
}

interface Column {
  key: string;
  heading: string;
  unit: Unit;
  value(row: number): Value;
}

interface Sheet {
  size: number;
  columns: Column[];
  sort: string; // The key that it is first sorted by; empty to keep its order.
  legend: string;
  opens?(row: number): Place;
}

declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
  constructor(format: "deflate");
}
