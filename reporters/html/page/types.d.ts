// What summary.cpp writes.

interface Summary {
  complete: boolean;
  exit_status: number | null;
  origin_ns: string;
  warnings: Warning[];
  processes: Process[];
}

interface Warning {
  message: string;
  incomplete: boolean;
  note: boolean;
}

type TableKey = "kernels" | "copies" | "api_calls" | "nvtx_ranges" | "unified_memory";

interface Process extends Record<TableKey, TableRow[]> {
  name: string;
  command: string;
  devices: { id: number; name: string | null }[];
  warnings: Warning[];
  advice: Advice | null;
  sections: Section[];
}

interface Section {
  key: string;
  title: string;
  shape: "table" | "series" | "tree";
  note: string;
  /** Of the columns. One without a title is not shown. */
  titles: string[];
  /** A row without a kernel has that of the row before it, if any. */
  rows: { kernel?: string; place?: string; depth: number; cells: Cell[] }[];
}

interface Cell {
  value: number | string | null;
  unit: string;
}

interface Advice {
  wall_ns: number;
  parts: { key: string; label: string; time_ns: number; detail: string | null }[];
  findings: { title: string; estimated_saving_ns: number; evidence: string[]; fix: string }[];
  notes: string[];
}

type NumberKey =
  | "total_ns"
  | "avg_ns"
  | "min_ns"
  | "max_ns"
  | "p50_ns"
  | "p99_ns"
  | "gpu_ns"
  | "inferred_ns"
  | "bytes";
type Bin = [min: number, max: number, count: number];

interface TableRow extends Partial<Record<NumberKey, number | null>> {
  name: string;
  calls: number;
  untimed?: number;
  muted?: boolean;
  place?: string;
  histogram?: Bin[];
  cells?: Cell[];
  depth?: number;
}

// What events.cpp writes.

interface LaneData {
  events: number;
  max_events: number;
  resolution_ns: number;
  notes: string[];
  names: string[];
  details: string[];
  processes: {
    name: string;
    lanes: { device: string; name: string; rows: { index: number; records: number }[] }[];
  }[];
}

// What the page builds from that. Times are nanoseconds from the origin.

interface Run {
  data: LaneData;
  names: Name[];
  groups: LaneGroup[];
  rows: Row[];
}

interface Name {
  category: string;
  text: string;
}

/** The lanes of one process. */
interface LaneGroup {
  name: string;
  lanes: Lane[];
  folded: boolean;
}

interface Lane {
  group: LaneGroup;
  device: string;
  name: string;
  rows: Row[];
  folded: boolean;
}

/** Records that do not overlap, in order. Each is one event, or several in a coarsened run. */
interface Row {
  lane: Lane;
  /** In Run.rows, which is from the top down. */
  place: number;
  starts: Float64Array;
  ends: Float64Array;
  /** How long the events of all earlier records took. It has one entry more. */
  busyBefore: Float64Array;
  counts: Uint32Array;
  names: Uint32Array;
  details: Uint32Array;
  correlations: Uint32Array;
}

interface Slice {
  row: Row;
  index: number;
}

interface Span {
  start: number;
  end: number;
}

/** A strip of the canvas: a heading, or a row with its lane's label if it is the first. */
interface Line {
  top: number;
  height: number;
  label: string;
  group: LaneGroup;
  kind: "process" | "device" | "row" | "more";
  lane?: Lane;
  row?: Row;
}

/** What the timeline shows, besides the run and the viewport. */
interface Scene {
  lines: Line[];
  selected: Slice | null;
  /** The selected work's launch, or the selected launch's work. */
  linked: Slice[];
  /** During a search, the indexes that match in each row, by its place. */
  matches: number[][] | null;
  /** The span that is being dragged out. */
  band: Span | null;
}
