// The service's answers, as far as the page reads them (schema/openapi.json).
import type { Report, Verdict } from "./report";

export interface Service {
  version: string;
  access: "open" | "tokens";
  token: { name: string; project: string; scope: "read" | "write" | "admin" } | null;
  max_body_bytes: number;
  input_formats: { name: string; summary: string }[];
  reports: { name: string; file_name: string; use: "check" | "export" | "page" }[];
}

export interface Acceptance {
  note: string;
  by: string | null;
}

export type Status = "failed" | "no-baseline" | "unchanged" | "improved" | "regressed";

export interface Comparison {
  status: Status;
  baseline: { id: number; commit: string | null } | null;
  explanation: string;
  arenas: { id: string; delta_bytes: number }[];
  regressions: { kind: string; arena: string | null; message: string }[];
  accepted: Acceptance | null;
}

export interface RunSummary {
  id: number;
  project: string;
  series: string;
  branch: string;
  commit: string | null;
  time: string;
  verdict: Verdict;
  nondeterministic: boolean;
  arenas: { id: string; size: number; lower_bound: number; capacity: number | null }[];
  comparison: Comparison;
}

export type JobKind = "tight" | "fix";

export interface Job {
  kind: JobKind;
  state: "queued" | "running" | "done" | "failed";
  time_limit: number;
  error: string | null;
  result: {
    verdict: Verdict;
    optimal: boolean;
    arenas: { id: string; size: number; submitted_size: number }[];
    notes: string[];
  } | null;
}

export interface Run extends RunSummary {
  input: { size: number; format: string };
  jobs: Job[];
  report: Report;
}

export interface Regression {
  run: number;
  series: string;
  branch: string;
  commit: string | null;
  time: string;
  kind: "grew" | "broke" | "over-budget";
  arena: string | null;
  baseline_run: number | null;
  delta_bytes: number | null;
  message: string;
  state: "open" | "accepted" | "mended";
  accepted: Acceptance | null;
  mended: { run: number; commit: string | null } | null;
}

export interface Project {
  name: string;
  description: string;
  series_count: number;
  run_count: number;
  open_regressions: number;
  public: boolean;
  example: boolean;
}

export interface Series {
  name: string;
  run_count: number;
  branches: string[];
  open_regressions: number;
  limits: { budgets: Record<string, number> };
  latest: RunSummary;
  recent: { run: number; verdict: Verdict; size: number; lower_bound: number }[];
}
