// Choosing one of a project's series, branches or runs.
import { projectPath, requestJson } from "../api/client";
import type { RunSummary, Series } from "../api/service";
import { commitName, dateTime } from "../shell/format";
import { Picker, type Find, type PickerProps } from "../shell/picker";

type Props = Omit<PickerProps, "find"> & { project: string };

interface Page {
  next: string | null;
}

/** What was typed in full comes first, since Enter takes that. */
function named(names: string[], text: string) {
  const sorted = [...names].sort((a, b) => Number(b === text) - Number(a === text));
  return sorted.map((name) => ({ value: name, caption: name }));
}

export function SeriesPicker({ project, ...picker }: Props) {
  const find: Find = async (q, limit, signal) => {
    const { series, next } = await requestJson<Page & { series: Series[] }>(
      `${projectPath(project)}/series`,
      { query: { q, limit }, signal },
    );
    const names = series.map(({ name }) => name);
    return { options: named(names, q), more: next !== null };
  };
  return <Picker {...picker} find={find} />;
}

/** With `orUnknown`, a branch that has no runs can be chosen by typing its name. */
export function BranchPicker(props: Props & { series?: string; orUnknown?: boolean }) {
  const { project, series, orUnknown, ...picker } = props;
  const find: Find = async (q, limit, signal) => {
    const { branches, more } = await requestJson<{ branches: string[]; more: boolean }>(
      `${projectPath(project)}/branches`,
      { query: { q, series, limit }, signal },
    );
    const options = named(branches, q);
    if (orUnknown && q && !more && !branches.includes(q)) {
      options.push({ value: q, caption: `${q} (no runs yet)` });
    }
    return { options, more };
  };
  return <Picker {...picker} find={find} />;
}

export const runCaption = ({ id, series, commit, branch, time }: RunSummary) =>
  `${commitName(commit, id)} · ${series} · ${branch} · ${dateTime(time)}`;

export function RunPicker({ project, series, ...picker }: Props & { series?: string }) {
  const find: Find = async (q, limit, signal) => {
    const { runs, next } = await requestJson<Page & { runs: RunSummary[] }>(
      `${projectPath(project)}/runs`,
      { query: { q, series, limit }, signal },
    );
    const options = runs.map((run) => ({ value: String(run.id), caption: runCaption(run) }));
    return { options, more: next !== null };
  };
  return <Picker placeholder="Search by commit or branch" {...picker} find={find} />;
}
