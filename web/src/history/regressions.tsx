// The commits that grew an arena or broke the plan.
import type { Regression } from "../api/service";
import { counted, dateTime } from "../shell/format";
import { WriteHint } from "../shell/sign_in";
import { Table } from "../shell/table";
import { Badge, Delta, Scroller } from "../shell/widgets";
import { Accept, Acceptances } from "./accept";
import { CommitLink, compareHref, RunLink, seriesHref } from "./run_links";

const TONES = { open: "bad", accepted: "plain", mended: "good" } as const;

interface Props {
  project: string;
  item: Regression;
}

export function WhatHappened({ project, item }: Props) {
  return (
    <>
      <strong>{item.kind}</strong>: {item.message}{" "}
      {item.rules.map((rule) => (
        <Badge key={rule} tone="bad">
          {rule}
        </Badge>
      ))}
      {item.failing_between && item.baseline_commit && (
        <span class="muted">
          (the baseline is <CommitLink project={project} commit={item.baseline_commit} />)
        </span>
      )}
    </>
  );
}

export function RegressionState({ project, item: { state, mended } }: Props) {
  return (
    <span>
      <Badge tone={TONES[state]}>{state}</Badge> {mended && "by "}
      {mended?.commit ? (
        <CommitLink project={project} commit={mended.commit} />
      ) : (
        mended && <RunLink id={mended.run} />
      )}
    </span>
  );
}

const awaitsAcceptance = ({ state, acceptable }: Regression) => state === "open" && acceptable;

function RegressionRow({ project, item, onChange }: Props & { onChange: () => void }) {
  const { run, baseline_run: base, branches } = item;
  const arena = item.arena_name ?? item.arena ?? undefined;
  const shared = { project, onChange };
  return (
    <tr>
      <td>
        <div class="whole">
          <CommitLink project={project} commit={item.commit} />{" "}
          <RunLink id={run} arena={item.arena} />
        </div>
        <div class="muted">{dateTime(item.time)}</div>
      </td>
      <td>
        <div class="whole">
          <a href={seriesHref(project, item.series, item.branch, arena)}>{item.series}</a>
          <div class="muted" title={branches.join(", ")}>
            {item.branch}
            {branches.length > 1 && ` and ${counted(branches.length - 1, "other")}`}
          </div>
        </div>
      </td>
      <td class="wraps prose">
        <WhatHappened project={project} item={item} />{" "}
        {base !== null && <a href={compareHref(base, run, arena)}>Why?</a>}
        <Acceptances {...shared} run={run} acceptances={item.acceptances} />
      </td>
      <td class="number">{item.delta_bytes !== null && <Delta bytes={item.delta_bytes} />}</td>
      <td class="wraps">
        <div class="buttons">
          <RegressionState project={project} item={item} />
          {awaitsAcceptance(item) && (
            <Accept {...shared} path={`runs/${run}/accept`} query={{ arena }} />
          )}
        </div>
      </td>
    </tr>
  );
}

export function RegressionsTable(props: {
  project: string;
  items: Regression[];
  onChange: () => void;
}) {
  return (
    <>
      {props.items.some(awaitsAcceptance) && (
        <WriteHint project={props.project} to="accept an increase" />
      )}
      <Scroller label="Regressions">
        <Table class="regressions">
          <thead>
            <tr>
              <th>Commit</th>
              <th>Series</th>
              <th>What happened</th>
              <th class="number">Change</th>
              <th>State</th>
            </tr>
          </thead>
          <tbody>
            {props.items.map((item) => (
              <RegressionRow key={`${item.run} ${item.message}`} {...props} item={item} />
            ))}
          </tbody>
        </Table>
      </Scroller>
    </>
  );
}
