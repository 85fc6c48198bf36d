// Names for the types that `npm run types` generates from schema/openapi.json.
import type { components } from "./schema";

type Schemas = components["schemas"];

export type Service = Schemas["Service"];
export type Acceptance = Schemas["AcceptedAmount"];
export type Comparison = Schemas["Comparison"];
export type Status = Comparison["status"];
export type RunSummary = Schemas["RunSummary"];
export type Run = Schemas["Run"];
export type Job = Schemas["Job"];
export type JobResult = Schemas["NewPlan"];
export type Inputs = Schemas["Inputs"];
export type JobKind = Job["kind"];
export type Regression = Schemas["Regression"];
export type Project = Schemas["Project"];
export type Series = Schemas["Series"];
export type Commit = Schemas["Commit"];
export type ArenaChange = Comparison["arenas"][number];
export type ProjectPatch = Schemas["ProjectPatch"];
