// What each planner needs for this graph, beside the submitted plan.
import type { ComponentChildren } from "preact";
import { useLoad } from "../api/load";
import { percent } from "../shell/format";
import { When } from "../shell/states";
import { Table } from "../shell/table";
import { Scroller, Share, Size } from "../shell/widgets";
import type { Origin } from "./downloads";

interface Row {
  name: string;
  summary: string;
  status: string;
  size: number | null;
  seconds: number | null;
  includes_padding: boolean;
  proven_optimal: boolean;
  reason?: string;
}

interface Comparison {
  lower_bound: number;
  submitted: Row | null;
  planners: Row[];
  reordered: Row;
}

interface Shown {
  tensorsOnly: boolean;
  /** The control of the job that reorders the kernels. */
  reorder?: ComponentChildren;
}

// Planning takes seconds, so coming back to the panel must not repeat it.
const comparisons = new WeakMap<Origin, Comparison>();

function remark(row: Row): string {
  const remarks = [
    row.name === "tflm" && "the runtime's own",
    row.status === "fail" && "fails the check",
    row.proven_optimal && "optimal",
    row.includes_padding && "own padding",
  ];
  return remarks.filter(Boolean).join(", ");
}

function ReorderOffer(props: { comparison: Comparison; children: ComponentChildren }) {
  const { planners, reordered } = props.comparison;
  const least = Math.min(...planners.map((row) => row.size ?? Infinity));
  if (reordered.size === null || reordered.size >= least) return null;
  return (
    <div class="padded">
      <p>
        With its kernels in another order, this graph needs <Size bytes={reordered.size} />:{" "}
        {percent(least - reordered.size, least)} less than with any planner.
      </p>
      <div class="jobs">{props.children}</div>
    </div>
  );
}

function Ranking({ comparison, tensorsOnly, reorder }: Shown & { comparison: Comparison }) {
  const { lower_bound, submitted, planners, reordered } = comparison;
  const rows = [...(submitted ? [submitted] : []), ...planners, reordered];
  const largest = Math.max(...rows.map((row) => row.size ?? 0));
  return (
    <Scroller label="Planners">
      <p class="padded">
        All arenas together{tensorsOnly && ", counting tensors only"}. In the listed order, no plan
        can be smaller than <Size bytes={lower_bound} />.
      </p>
      <ReorderOffer comparison={comparison}>{reorder}</ReorderOffer>
      <Table>
        <thead>
          <tr>
            <th>Planner</th>
            <th class="number">Size</th>
            <td class="wide-only" />
            <th class="number">Over bound</th>
            <th class="number">Time</th>
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={row.name} class={row === submitted ? "current" : ""}>
              <td class="wraps" title={row.summary}>
                <span class="name">{row.name}</span> <small>{remark(row)}</small>
              </td>
              {row.size === null ? (
                <td colSpan={4} class="wraps muted">
                  {row.reason ?? row.status}
                </td>
              ) : (
                <>
                  <td class="number">
                    <Size bytes={row.size} />
                  </td>
                  <td class="wide-only">
                    <Share part={row.size} total={largest} />
                  </td>
                  <td class="number" data-label="Over bound">
                    {row.size >= lower_bound
                      ? percent(row.size - lower_bound, lower_bound)
                      : row === reordered
                        ? `${percent(lower_bound - row.size, lower_bound)} below`
                        : "below"}
                  </td>
                  <td class="number muted">
                    {row.seconds !== null && `${row.seconds.toFixed(2)} s`}
                  </td>
                </>
              )}
            </tr>
          ))}
        </tbody>
      </Table>
    </Scroller>
  );
}

export function Planners({ origin, ...shown }: Shown & { origin: Origin }) {
  const loaded = useLoad(origin, async (signal) => {
    if (!comparisons.has(origin)) {
      const comparison = JSON.parse(await (await origin.report("compare", {}, signal)).text());
      // A plan of ours was not submitted, and its planner has a row anyway.
      comparisons.set(origin, origin.planner ? { ...comparison, submitted: null } : comparison);
    }
    return comparisons.get(origin)!;
  });
  return (
    <When loaded={loaded} what="Running every planner">
      {(comparison) => <Ranking comparison={comparison} {...shown} />}
    </When>
  );
}
