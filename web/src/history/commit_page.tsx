// One commit: the gate's verdict, and every series that failed, changed, appeared or went.
import { projectPath } from "../api/client";
import { useAll, useJson } from "../api/load";
import type { Commit, Regression } from "../api/service";
import type { Params } from "../run/selection";
import { commitName, counted, dateTime, grouped } from "../shell/format";
import { amended, go, link, useTitle } from "../shell/route";
import { WriteHint } from "../shell/sign_in";
import { When } from "../shell/states";
import { Filter } from "../shell/widgets";
import { Accept } from "./accept";
import { CommitRows, rowsOf, type Outcome, type Row } from "./commit_rows";
import { CommitLink, commitPath } from "./run_links";
import { isOverBudget } from "./status";

/** "1 failed, 2 regressed, 40 unchanged". */
function tally(rows: Row[]): string {
  const counts = new Map<Outcome, number>();
  for (const { outcome } of rows) counts.set(outcome, (counts.get(outcome) ?? 0) + 1);
  return [...counts].map(([outcome, count]) => `${grouped(count)} ${outcome}`).join(", ");
}

/** Why a gate that passes is not shown in green, if there is a reason. */
function caveatOf({ series, missing }: Commit): string | undefined {
  if (missing.length > 0) return `But it lacks ${counted(missing.length, "series", "series")}`;
  return series.some(isOverBudget) ? "But a series is over its budget" : undefined;
}

interface Props {
  project: string;
  commit: Commit;
  params: Params;
  onChange: () => void;
}

function Gate({ project, commit, params, rows, onChange }: Props & { rows: Row[] }) {
  const passes = commit.gate === "pass";
  const caveat = passes && caveatOf(commit);
  const acceptable = commit.series.filter(({ comparison }) => comparison.acceptable).length;
  return (
    <section class="card summary gate" aria-label="Gate">
      <div class={`verdict ${!passes ? "bad" : caveat ? "warn" : "good"}`}>
        <strong>{passes ? "✓ Gate passes" : "✕ Gate fails"}</strong>
        {caveat && <b>{caveat}</b>}
      </div>
      <div class="standing">
        <div class="toolbar">
          <div>
            <b>{tally(rows)}</b>
            <div class="muted prose">
              {commit.compared_with ? "Compared with " : "No earlier commit is known"}
              <CommitLink project={project} commit={commit.compared_with} />.
            </div>
          </div>
          <span class="spring" />
          {acceptable > 0 && <WriteHint project={project} to="accept an increase" />}
          {acceptable > 1 && (
            <Accept
              project={project}
              path={`${commitPath(project, commit.commit)}/accept`}
              query={{ branch: params.branch }}
              label={`Accept all ${grouped(acceptable)}`}
              onChange={onChange}
            />
          )}
        </div>
      </div>
    </section>
  );
}

function CommitView(props: Props & { regressions: Regression[] }) {
  const { project, commit, params } = props;
  const rows = rowsOf(commit);
  const unchanged = rows.filter(({ outcome }) => outcome === "unchanged");
  const showsAll = params.unchanged === "true";
  return (
    <>
      <div class="heading">
        <h1>
          <a href={link(["projects", project])}>{project}</a> / commit{" "}
          <span title={commit.commit}>{commitName(commit.commit, 0)}</span>
        </h1>
        <span class="muted">
          {commit.branches.join(", ")} · {dateTime(commit.time)}
        </span>
        <span class="spring" />
        {(commit.branches.length > 1 || params.branch) && (
          <Filter label="Branch" param="branch" value={params.branch} of={commit.branches} />
        )}
        <a href={link(["projects", project, "runs"], { commit: commit.commit })}>Its runs</a>
      </div>
      <Gate {...props} rows={rows} />
      <CommitRows
        {...props}
        label="Changes"
        rows={rows.filter(({ outcome }) => outcome !== "unchanged")}
      />
      {unchanged.length > 0 && (
        <div>
          <button
            aria-expanded={showsAll}
            onClick={() => go(amended({ unchanged: showsAll ? null : "true" }), true)}
          >
            {showsAll ? "Hide" : "Show"}{" "}
            {counted(unchanged.length, "unchanged series", "unchanged series")}
          </button>
        </div>
      )}
      {showsAll && <CommitRows {...props} label="Unchanged series" rows={unchanged} />}
    </>
  );
}

/** `id` may be short. */
export function CommitPage({
  project,
  id,
  params,
}: {
  project: string;
  id: string;
  params: Params;
}) {
  useTitle(`${project} ${commitName(id, 0)}`);
  const { branch } = params;
  const loaded = useJson<Commit>(commitPath(project, id), { branch });
  const blamed = useAll<Regression>(`${projectPath(project)}/regressions`, "regressions", {
    commit: id,
    branch,
  });
  const onChange = () => {
    loaded.reload();
    blamed.reload();
  };
  return (
    <div class="narrow">
      <When loaded={loaded} what="Loading the commit">
        {(commit) => (
          <When loaded={blamed} what="Loading the commit">
            {(regressions) => (
              <CommitView {...{ project, commit, params, regressions, onChange }} />
            )}
          </When>
        )}
      </When>
    </div>
  );
}
