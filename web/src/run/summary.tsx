// What comes first: the verdict, and each arena against its bounds and its baseline.
import type { ComponentChildren } from "preact";
import type { ArenaReport, Diff, Report, Runtime } from "../api/report";
import type { Job, Run } from "../api/service";
import { counted, percent, sentence, size } from "../shell/format";
import { Table } from "../shell/table";
import { Delta, Scroller, Size, useReveal } from "../shell/widgets";
import { RuntimeArena } from "./runtime";
import { arenaHref } from "./selection";
import { Doubts, Verdict } from "./verdict";

interface Row extends ArenaReport {
  delta?: number;
  tolerated?: boolean;
  achievable?: number;
  runtime?: Runtime;
}

/** What a limit must hold. */
const allocated = (row: Row) => Math.max(row.size, row.runtime?.arena_bytes ?? 0);

/** Spans the arena's limit, or without one the size of the `largest` arena. */
function Gauge({ arena, limit, largest }: { arena: Row; limit?: number; largest: number }) {
  const scale = Math.max(allocated(arena), limit ?? largest, 1);
  const share = (bytes: number) => `${(100 * bytes) / scale}%`;
  const needed = arena.size - arena.waste;
  const known = arena.waste_known !== false;
  const runtimeBytes = allocated(arena) - arena.size;
  const parts = [
    `${size(needed)} needed`,
    known ? `${size(arena.waste)} waste` : "waste unknown",
    ...(runtimeBytes > 0 ? [`${size(runtimeBytes)} more for the runtime`] : []),
  ];
  return (
    <span class={limit === undefined ? "gauge" : "gauge limited"} title={parts.join(", ")}>
      <i class="needed" style={{ width: share(needed) }} />
      <i class={known ? "waste" : "unknown"} style={{ width: share(arena.waste) }} />
      <i class="overhead" style={{ width: share(runtimeBytes) }} />
      {limit !== undefined && <i class="limit" style={{ left: share(limit) }} />}
    </span>
  );
}

function Limit({ name, row, limit }: { name: string; row: Row; limit?: number }) {
  if (limit === undefined) return <td class="number muted wide-only">–</td>;
  const used = allocated(row);
  const atLeast = row.runtime?.complete === false && "at least ";
  const suffix = used > row.size && " with the runtime";
  return (
    <td class="number" data-label={name}>
      <Size bytes={limit} />
      {used > limit ? (
        <small class="bad">
          {atLeast}
          {size(used - limit)} over{suffix}
        </small>
      ) : (
        <small class={atLeast ? "warn" : ""}>
          {atLeast}
          {percent(used, limit)} used{suffix}
        </small>
      )}
    </td>
  );
}

function Waste({ size: bytes, lower_bound, waste, waste_known }: ArenaReport) {
  if (bytes < lower_bound) return <span class="bad">{size(lower_bound - bytes)} short</span>;
  if (waste_known === false) return <span class="muted">unknown</span>;
  return (
    <>
      <Size bytes={waste} />
      {waste > 0 && <small>{percent(waste, bytes)}</small>}
    </>
  );
}

interface RowProps {
  row: Row;
  has: (field: keyof Row) => boolean;
  largest: number;
  current: boolean;
}

function ArenaRow({ row, has, largest, current }: RowProps) {
  const ref = useReveal<HTMLTableRowElement>(current);
  const limits = [row.capacity, row.budget].filter((limit) => limit !== undefined);
  return (
    <tr ref={current ? ref : null} class={current ? "current" : ""}>
      <th scope="row">
        <div class="whole">
          <a class="name" href={arenaHref(row.id)} aria-current={current}>
            {row.id || '""'}
          </a>{" "}
          <small>{row.name}</small>
        </div>
      </th>
      <td class="number figure">
        <Size bytes={row.size} />
        {allocated(row) > row.size && <small>tensors only</small>}
      </td>
      {has("delta") && (
        <td class="number">
          {row.delta !== undefined && <Delta bytes={row.delta} tolerated={row.tolerated} />}
        </td>
      )}
      <td class="stretch wide-only">
        <Gauge
          arena={row}
          largest={largest}
          limit={limits.length > 0 ? Math.min(...limits) : undefined}
        />
      </td>
      <td class="number" data-label="Lower bound">
        <Size bytes={row.lower_bound} />
      </td>
      <td class="number" data-label="Waste">
        <Waste {...row} />
      </td>
      {has("achievable") && (
        <td class="number" data-label="Achievable">
          {row.achievable !== undefined && <Size bytes={row.achievable} />}
          {row.achievable !== undefined && row.achievable < row.size && (
            <small class="good">−{percent(row.size - row.achievable, row.size)}</small>
          )}
        </td>
      )}
      {has("capacity") && <Limit name="Capacity" row={row} limit={row.capacity} />}
      {has("budget") && <Limit name="Budget" row={row} limit={row.budget} />}
    </tr>
  );
}

interface Props {
  report: Report;
  arena: number;
  run?: Run;
  tight?: Job;
  diff?: Diff;
  /** It made the plan, since the input has none. */
  planner?: string;
  children?: ComponentChildren;
}

export function Summary({ report, arena, run, tight, diff, planner, children }: Props) {
  const rows = report.arenas.map((row, index): Row => {
    const named = ({ id }: { id: string }) => id === row.id;
    const compared = run?.comparison.arenas.find(named);
    return {
      ...row,
      runtime: index === 0 ? report.runtime : undefined,
      delta: (compared ?? diff?.arenas.find(named))?.delta_bytes,
      tolerated: compared?.status === "unchanged",
      achievable: tight?.result?.arenas.find(named)?.size,
    };
  });
  const current = rows[arena];
  rows.sort((a, b) => b.size - a.size);
  const fields = (["achievable", "capacity", "budget", "delta"] as const).filter((field) =>
    rows.some((row) => row[field] !== undefined),
  );
  const has = (field: keyof Row) => fields.some((shown) => shown === field);
  const largest = rows.reduce((most, row) => Math.max(most, allocated(row)), 0);
  return (
    <section class="card summary" aria-label="Summary">
      <Verdict report={report} planner={planner} run={run} />
      <div class="standing">
        <Doubts report={report} />
        {report.runtime && <RuntimeArena report={report} runtime={report.runtime} />}
        <Scroller label="Arenas" class={rows.length > 1 ? "arenas several" : "arenas"}>
          <Table>
            <thead>
              <tr>
                <th>{rows.length > 3 ? counted(rows.length, "arena") : "Arena"}</th>
                <th class="number">Size</th>
                {has("delta") && <th class="number">Change</th>}
                <td class="wide-only" />
                <th class="number">
                  <i class="swatch needed wide-only" /> Lower bound
                </th>
                <th class="number">
                  <i class="swatch waste wide-only" /> Waste
                </th>
                {has("achievable") && <th class="number">Achievable</th>}
                {has("capacity") && <th class="number">Capacity</th>}
                {has("budget") && <th class="number">Budget</th>}
              </tr>
            </thead>
            <tbody>
              {rows.map((row) => (
                <ArenaRow
                  key={row.id}
                  row={row}
                  has={has}
                  largest={largest}
                  current={row === current}
                />
              ))}
            </tbody>
          </Table>
        </Scroller>
        {report.fixed_addresses && <p class="under-arenas">{sentence(report.fixed_addresses)}</p>}
        {children}
      </div>
    </section>
  );
}
