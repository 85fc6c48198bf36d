// Names for the types that `npm run types` generates from schema/report.schema.json.
import type { components } from "./schema";

type Schemas = components["schemas"];

export type Report = Schemas["Report"];
export type Verdict = Report["verdict"];
export type Range = Schemas["pair"];
export type Finding = Schemas["finding"];
export type Witness = NonNullable<Finding["witness"]>;
export type ArenaReport = Schemas["arena"];
export type PeakGroup = Schemas["groups"][number];
export type Runtime = NonNullable<Report["runtime"]>;
export type Diff = Schemas["diff"];
export type ArenaDiff = Diff["arenas"][number];
export type Cause = ArenaDiff["causes"][number];
