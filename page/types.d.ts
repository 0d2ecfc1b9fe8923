// The data that user/render/html/page_data.cpp packs. Each group is an object of arrays, one element a thing.
// Times are microseconds, whatever a counter's name says, and memory is in pages of 4 KiB. An index of -1 is "none".

type Value = string | number | boolean | null;
type Unit = "text" | "id" | "count" | "seconds" | "moment" | "bytes" | "number";

interface Intervals {
  start: number[];
  length: number[];
}

type Counter =
  | "forked"
  | "syscalls"
  | "stat"
  | "stat_failed"
  | "open"
  | "open_failed"
  | "minor_faults"
  | "max_rss_bytes"
  | "run_ns"
  | "user_tick_ns"
  | "system_tick_ns"
  | "wait_ns"
  | "lookup_ns"
  | "io_ns"
  | "memory_ns"
  | "fault_ns"
  | "spawn_ns"
  | "exit_ns"
  | "other_ns";

interface Processes extends Intervals, Record<Counter, (number | null)[]> {
  span: number[];
  compile: number[];
  tool: number[];
  pid: number[];
  ending: string[];
}

interface Data {
  view: string;
  sort: string;
  top: number | null;
  wall: number;
  command_width: number | null;
  commands: string[];
  packages: { name: string[]; host: string[]; began: string[]; ending: string[] };
  recipes: { name: string[]; dir: string[]; package: number[] };
  compiles: { name: string[]; kind: string[]; compiler: string[] };
  tools: { name: string[] };
  processes: Processes;
  spans: Intervals & { recipe: number[]; holds: number[]; guessed: number[]; lane: number[] };
  chain: Intervals & { span: number[]; after: string[]; inferred: boolean[] };
  idle: Intervals;
  // Each series is in hundredths.
  loads: Intervals & { step: number[]; cores: number[] } & Record<
      "busy" | "kernel" | "recipes",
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
