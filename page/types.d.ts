// The data that user/render/html/page_data.cpp packs. Each group is an object of arrays, one element a thing.
// Times are microseconds, and an index of -1 is "none".

type Value = string | number | boolean | null;
type Unit = "text" | "id" | "count" | "seconds" | "moment" | "bytes" | "number" | "share";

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

type OfRow = (row: number) => number;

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
  source: number[];
  pid: number[];
  ending: string[];
} & Record<string, (number | null)[]>;

interface StoredColumn {
  key: string;
  heading: string;
  unit: Unit;
  signed: boolean;
  hidden: boolean; // Only the script uses it.
  cells: Value[];
}

// A recipe, and what the explanation calls it. One that only runs a builder has that builder's name in the tables.
type Mention = [number, string];

// What `ktrace why` says of a recipe's first few runs.
interface Explanation {
  runs: { lines: [string, string][]; after: Mention[]; causes: Mention[] }[];
  count: number;
}

type Series = "busy" | "kernel" | "recipes" | "queued" | "memory";

interface Data {
  view: string;
  sort: string;
  top: number | null;
  wall: number;
  command_width: number | null;
  commands: string[]; // Empty until unpackCommands.
  packed: { commands: string; explanations: string };
  meanings: Record<string, string>;
  missed_s: Record<string, number>; // See page_metrics.h.
  metrics: Metric[]; // In the order of their columns.
  inputs: Record<string, { unit: number; peak: boolean }>; // A process's value is a number of such units.
  packages: { name: string[]; run: string[]; host: string[]; began: string[]; ending: string[] };
  recipes: { name: string[]; dir: string[]; package: number[]; ending: string[] };
  compiles: { name: string[]; kind: string[]; compiler: string[] };
  tools: { name: string[] };
  triggers: { name: string[] };
  sources: { name: string[] }; // Source directories.
  processes: Processes;
  spans: Intervals & Record<"recipe" | "trigger" | "critical" | "holds" | "guessed" | "lane", number[]>;
  waits: Intervals & { span: number[]; inferred: boolean[] }; // What the build was waiting for.
  idle: Intervals;
  // One for each recording. Each series is in hundredths, and memory in those of a MiB.
  loads: Intervals & { step: number[]; cores: number[]; peak: (number | null)[] } & Record<
      Series,
      (number[] | null)[]
    >;
  tables: {
    view: string[];
    size: number[]; // It may hold fewer rows.
    notes: string[][];
    columns: StoredColumn[][];
    total: (Record<string, Value> | null)[];
  };
}

type Level = "package" | "trigger" | "recipe" | "compile" | "tool";

// The words of the address, or changes to them; place.js lists the keys.
type Place = Record<string, string | undefined>;

// Lets through the processes whose owner at some level is one of those chosen.
interface Limit {
  level: Level;
  chosen: Uint8Array;
}

interface Column {
  key: string;
  heading: string;
  unit: Unit;
  signed?: boolean;
  value(row: number): Value;
  order?(row: number): Value; // What it is sorted by, if not its value.
  link?(row: number): Place | undefined;
  estimated?(row: number): boolean;
  cpu?(row: number): number; // The row's CPU seconds.
}

// What a table shows.
interface Sheet {
  view: string;
  rows: number[];
  columns: Column[];
  sort: string; // The key that it is first sorted by; empty to keep its order.
  notes: string[];
  // A sheet of one row, with the sums of those rows.
  total?(rows: number[]): Column[] | undefined;
  failed?(row: number): boolean;
  // A small picture in each row, after the column of that key. `draw` first learns which rows are on show.
  plot?: { after: string; heading: string; draw(rows: number[]): (row: number) => Element };
}

declare class DecompressionStream extends TransformStream<Uint8Array, Uint8Array> {
  constructor(format: "deflate");
}
