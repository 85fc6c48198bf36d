// How projects, commits, series and runs are named and linked wherever they are listed.
import { projectPath, type Query } from "../api/client";
import type { RunSummary } from "../api/service";
import { commitName } from "../shell/format";
import { link } from "../shell/route";

export const seriesHref = (project: string, series: string, branch?: string, arena?: string) =>
  link(["projects", project, "series", series], { branch, arena });

export const commitHref = (project: string, commit: string) =>
  link(["projects", project, "commits", commit]);

/** In the API. */
export const commitPath = (project: string, commit: string) =>
  `${projectPath(project)}/commits/${encodeURIComponent(commit)}`;

export const compareHref = (base: number | undefined, run: number, arena?: string) =>
  link(["compare"], { base, run, arena });

export const settingsHref = (project: string, series?: string) =>
  link(["projects", project, "settings"], { series });

/** The list behind a count of open regressions, which is always of one branch. */
export const openRegressionsHref = (project: string, filter: Query & { branch: string }) =>
  link(["projects", project, "regressions"], { ...filter, state: "open" });

export const totalSize = (run: RunSummary) => run.arenas.reduce((sum, { size }) => sum + size, 0);

/** `arena` is an id. */
export function RunLink({ id, arena }: { id: number; arena?: string | null }) {
  return (
    <a class="run-link" href={link(["runs", id], { arena })}>
      run {id}
    </a>
  );
}

export function CommitLink({ project, commit }: { project: string; commit: string | null }) {
  if (!commit) return null;
  return (
    <a class="name" href={commitHref(project, commit)} title={commit}>
      {commitName(commit, 0)}
    </a>
  );
}
