// The findings. The chosen one opens to show who writes, who is harmed, and the repair.
import { useMemo } from "preact/hooks";
import type { Finding } from "../api/report";
import { isClash } from "../map/marks";
import type { Plan } from "../plan/plan";
import { provenanceAt, provenanceOf } from "../plan/provenance";
import { grouped, range, sentence, size } from "../shell/format";
import { amended } from "../shell/route";
import { Empty } from "../shell/states";
import { Badge, Scroller, useReveal } from "../shell/widgets";
import { Fact, Listed, ProvenanceFacts } from "./details";
import { Lanes } from "./lanes";
import { usePager } from "./pager";
import { findingHref, NOTHING, Source, StepLink, TensorLink, type Selection } from "./selection";

function Parties({ plan, finding }: { plan: Plan; finding: Finding }) {
  const { tensors, kernels, via } = finding;
  const steps = useMemo(
    () => kernels.map((name) => plan.kernels.id.indexOf(name)),
    [plan, kernels],
  );
  const rows = useMemo(
    () => tensors.slice(0, 2).map((name) => plan.tensors.id.indexOf(name)),
    [plan, tensors],
  );
  const source = (at: number) =>
    rows[at] >= 0 && <Source of={provenanceAt(plan.tensors, rows[at])} />;
  const kernel = (at: number) =>
    steps[at] >= 0 ? <StepLink plan={plan} step={steps[at]} /> : kernels[at];
  if (!isClash(finding) || tensors.length < 2) {
    return (
      <>
        <Listed name="Tensors" items={tensors} show={(name) => <TensorLink name={name} />} />
        <Listed name="Kernels" items={[...kernels.keys()]} show={kernel} />
        <ProvenanceFacts {...provenanceOf(finding)} />
      </>
    );
  }
  return (
    <>
      <Fact name="Written">
        <TensorLink name={tensors[0]} />
        {kernels.length > 0 && <> by {kernel(0)}</>}
        {source(0)}
      </Fact>
      <Fact name="Harmed">
        <TensorLink name={tensors[1]} />
        {via !== undefined && " through "}
        {via !== undefined && <TensorLink name={via} />}
        {kernels.length > 1 && <>, needed by {kernel(1)}</>}
        {source(1)}
      </Fact>
    </>
  );
}

function Explanation({ plan, finding }: { plan: Plan; finding: Finding }) {
  const { bytes, trip, notes } = finding;
  const { fixed_addresses } = plan.report;
  // A free offset is of no use to a tensor that cannot move.
  const fix =
    fixed_addresses && finding.free_offset !== undefined ? sentence(fixed_addresses) : finding.fix;
  return (
    <>
      <dl class="facts">
        <Parties plan={plan} finding={finding} />
        {bytes && (
          <Fact name="Bytes">
            {range(...bytes)}, {size(bytes[1] - bytes[0])}
          </Fact>
        )}
        {trip !== undefined && <Fact name="Loop trip">{trip}</Fact>}
      </dl>
      {notes.length > 0 && (
        <ul class="notes muted" aria-label="Notes">
          {notes.map((note, index) => (
            <li key={index}>{note}</li>
          ))}
        </ul>
      )}
      {finding.witness && <Lanes plan={plan} witness={finding.witness} />}
      {plan.kernels.id.length > 0 && finding.tensors.length + finding.kernels.length > 0 && (
        <p>
          <a href={amended({ tab: "graph", tensor: null })}>Show the graph around it</a>
        </p>
      )}
      {fix && (
        <p class="repair">
          <strong>Repair</strong> {fix}
        </p>
      )}
    </>
  );
}

export function Findings({ plan, finding: chosen }: Selection) {
  const { findings, counts, assumptions } = plan.report;
  const total = Object.values(counts).reduce((sum, count) => sum + count, 0);
  const { first, end, pager } = usePager(findings.length, findings.indexOf(chosen!), findings);
  const ref = useReveal<HTMLLIElement>(chosen);
  return (
    <>
      <Scroller label="Findings" key={first}>
        {findings.length === 0 && <Empty>No rule is broken.</Empty>}
        <ol class="findings">
          {findings.slice(first, end).map((finding, index) => {
            const open = finding === chosen;
            return (
              <li key={index} ref={open ? ref : null} class={open ? "current" : ""}>
                <a
                  class="finding"
                  href={open ? amended(NOTHING) : findingHref(first + index + 1)}
                  aria-expanded={open}
                >
                  <Badge tone={finding.severity === "error" ? "bad" : "warn"}>
                    {finding.severity}: {finding.rule}
                  </Badge>{" "}
                  {finding.message}
                  {!open && <Source of={provenanceOf(finding)} />}
                </a>
                {open && <Explanation plan={plan} finding={finding} />}
              </li>
            );
          })}
        </ol>
        {total > findings.length && end === findings.length && (
          <Empty>{grouped(total - findings.length)} more were counted but not listed.</Empty>
        )}
        {assumptions.length > 0 && (
          <div class="padded">
            <h2>The verdict assumes</h2>
            <ul class="notes">
              {assumptions.map((assumption) => (
                <li key={assumption}>{assumption}</li>
              ))}
            </ul>
          </div>
        )}
      </Scroller>
      {pager}
    </>
  );
}
