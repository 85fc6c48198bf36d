// Why two plans differ: each arena's change, split and ranked by tensor, and the findings.
import type { ArenaDiff, Cause, Diff, Finding, Report } from "../api/report";
import { provenanceOf, provenanceText } from "../plan/provenance";
import { counted, grouped } from "../shell/format";
import { Table } from "../shell/table";
import { Badge, Delta, Scroller, Size, type Tone } from "../shell/widgets";
import { arenaName } from "./arenas";

const CHANGED = {
  nothing: "Neither the graph nor the plan changed.",
  graph: "The graph changed.",
  plan: "The graph is the same; only the plan changed.",
  both: "The graph and the plan changed.",
};
const MOST_FINDINGS = 20;
const MOST_MOVES = 5;

interface Props {
  diff: Diff;
  /** Those of the two plans that are at hand. */
  reports: Report[];
  /** The link that shows a cause on a map, if there is one. */
  hrefOf: (cause: Cause) => string | null;
  current?: string;
}

/** Where a cause or a finding comes from in the user's program. */
export function Source({ location, scope }: Pick<Cause | Finding, "location" | "scope">) {
  const text = provenanceText(provenanceOf({ location, scope }));
  return text ? <span class="source name">{text}</span> : null;
}

/** The kernels that changed sides of the peak, where nothing but the order changed. */
function Moves({ order }: { order: NonNullable<Diff["order_only"]> }) {
  return (
    <ul class="notes">
      {order.moves.slice(0, MOST_MOVES).map((move) => (
        <li key={move.id}>
          <span class="name">{move.id}</span> now runs {move.before_peak ? "before" : "after"}{" "}
          <span class="name">{order.peak_kernel}</span>: <Delta bytes={move.peak_delta_bytes} /> at
          the peak
        </li>
      ))}
      {order.move_count > MOST_MOVES && <li>and {grouped(order.move_count - MOST_MOVES)} more</li>}
    </ul>
  );
}

function ArenaCauses({
  arena,
  reports,
  hrefOf,
  current,
}: Omit<Props, "diff"> & { arena: ArenaDiff }) {
  const name = arenaName(arena);
  const unlisted = arena.cause_count - arena.causes.length;
  const wasteUnknown = reports.some(({ arenas }) =>
    arenas.some((own) => arenaName(own) === name && own.waste_known === false),
  );
  return (
    <>
      <h2>
        <span class="name">{name}</span> {arena.old ? <Size bytes={arena.old.size} /> : "new"} →{" "}
        {arena.new ? <Size bytes={arena.new.size} /> : "gone"} (<Delta bytes={arena.delta_bytes} />)
      </h2>
      {arena.delta_bytes !== 0 && <p>{arena.sentence}</p>}
      <p>
        What the graph needs: <Delta bytes={arena.delta_bytes - arena.waste_delta_bytes} />. What the planner
        wastes: {wasteUnknown ? "unknown" : <Delta bytes={arena.waste_delta_bytes} />}.
      </p>
      {arena.causes.length > 0 && (
        <Scroller label={`Causes in ${name}`} class="causes">
          <Table>
            <thead>
              <tr>
                <th>Tensor</th>
                <th class="number">At the peak</th>
                <th>Cause</th>
              </tr>
            </thead>
            <tbody>
              {arena.causes.map((cause, index) => (
                <tr key={index} class={cause.tensor === current ? "current" : ""}>
                  <td class="wraps">
                    <a class="name" href={hrefOf(cause) ?? undefined}>
                      {cause.tensor}
                    </a>{" "}
                    <small>{cause.op}</small>
                  </td>
                  <td class="number" data-label="At the peak">
                    <Delta bytes={cause.peak_delta_bytes} />
                  </td>
                  <td class="wraps prose">
                    <Badge tone="plain">{cause.change}</Badge> {cause.detail} <Source {...cause} />
                  </td>
                </tr>
              ))}
            </tbody>
          </Table>
        </Scroller>
      )}
      {unlisted > 0 && <p class="muted">And {counted(unlisted, "smaller cause")}.</p>}
    </>
  );
}

function FindingList({
  title,
  tone,
  findings,
}: {
  title: string;
  tone: Tone;
  findings: Finding[];
}) {
  if (findings.length === 0) return null;
  return (
    <>
      <h2>{title}</h2>
      <ul class="notes">
        {findings.slice(0, MOST_FINDINGS).map((finding, index) => (
          <li key={index}>
            <Badge tone={tone}>{finding.rule}</Badge> {finding.message} <Source {...finding} />
          </li>
        ))}
        {findings.length > MOST_FINDINGS && (
          <li>and {grouped(findings.length - MOST_FINDINGS)} more</li>
        )}
      </ul>
    </>
  );
}

export function Causes({ diff, ...links }: Props) {
  const { added_count: added, removed_count: removed } = diff.kernels;
  const changed = diff.arenas.filter((arena) => arena.delta_bytes !== 0 || arena.cause_count > 0);
  return (
    <>
      <p>
        {diff.order_only ? "Only the order of the kernels changed." : CHANGED[diff.changed]}
        {added > 0 && ` ${counted(added, "kernel")} added.`}
        {removed > 0 && ` ${counted(removed, "kernel")} removed.`}
      </p>
      {diff.order_only && <Moves order={diff.order_only} />}
      <FindingList title="New findings" tone="bad" findings={diff.findings.new} />
      <FindingList title="Fixed findings" tone="good" findings={diff.findings.fixed} />
      {changed.map((arena) => (
        <ArenaCauses key={arenaName(arena)} arena={arena} {...links} />
      ))}
    </>
  );
}
