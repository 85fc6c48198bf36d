// The checker's report (schema/report.schema.json) and the difference between two plans.

export type Verdict = "pass" | "fail";
export type Range = [first: number, end: number];

export interface Witness {
  running: string;
  running_stream: number;
  starting: string;
  starting_stream: number;
}

export interface Finding {
  rule: string;
  severity: "error" | "warning";
  message: string;
  tensors: string[];
  kernels: string[];
  arena?: string;
  bytes?: Range;
  steps?: Range;
  fix: string;
  notes: string[];
  via?: string;
  trip?: number;
  witness?: Witness;
  free_offset?: number;
}

export interface PeakGroup {
  name: string;
  bytes: number;
  tensors: number;
}

export interface ArenaReport {
  id: string;
  size: number;
  peak_live: number;
  lower_bound: number;
  waste: number;
  /** If false, `waste` is only an upper limit. */
  waste_known?: boolean;
  capacity?: number;
  budget?: number;
  split: { live: number; padding: number; holes: number };
  peak: {
    step: number | null;
    kernel: string | null;
    tensor_count: number;
    tensors: { id: string; bytes: number; offset: number; kind: string; op: string }[];
    by_scope: PeakGroup[];
    by_op: PeakGroup[];
    by_kind: PeakGroup[];
  };
}

/** What a runtime allocates to run the first arena. */
export interface Runtime {
  target: string;
  version?: string;
  head_bytes: number;
  tail_bytes: number;
  arena_bytes: number;
  /** If false, `arena_bytes` is only a lower limit. */
  complete?: boolean;
}

export interface Report {
  name: string;
  verdict: Verdict;
  counts: Record<string, number>;
  counts_at_least: string[];
  findings: Finding[];
  arenas: ArenaReport[];
  runtime?: Runtime;
  /** Why no tensor can be moved, and what to do instead. */
  fixed_addresses?: string;
  totals: { kernels: number; tensors: number };
  assumptions: string[];
}

export interface Cause {
  change: string;
  tensor: string;
  op: string;
  peak_delta_bytes: number;
  detail: string;
  old: { id: string } | null;
  new: { id: string } | null;
}

export interface ArenaDiff {
  id: string;
  old: { size: number } | null;
  new: { size: number } | null;
  delta_bytes: number;
  lower_bound_delta_bytes: number;
  waste_delta_bytes: number;
  cause_count: number;
  causes: Cause[];
}

export interface Diff {
  changed: "nothing" | "graph" | "plan" | "both";
  arenas: ArenaDiff[];
  kernels: { added_count: number; removed_count: number };
  findings: { new: Finding[]; fixed: Finding[] };
}
