// A project's settings, and those that a series has of its own.
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { ApiError, projectPath, request, requestJson } from "../api/client";
import { useAction, useJson } from "../api/load";
import type { Commit, Project, ProjectPatch, Series } from "../api/service";
import type { Params } from "../run/selection";
import { go, signInHref } from "../shell/route";
import { useMayConfigure } from "../shell/session";
import { Failure } from "../shell/states";
import { draftOf, patchOf, type Draft, type Limits } from "./limits";
import { LimitsFields, LimitsInWords, Setting, TextField } from "./limits_fields";
import { BranchPicker, SeriesPicker } from "./pickers";
import { commitPath, settingsHref } from "./run_links";

interface Props {
  project: Project;
  onChange: () => void;
}

export function UnknownSeries({
  project: { name, unknown_series: unknown },
}: {
  project: Project;
}) {
  if (unknown.length === 0) return null;
  return (
    <div class="notice warn" role="status">
      <p>
        These settings do nothing, since no series has the name:{" "}
        {unknown.flatMap((series, index) => [
          index > 0 && ", ",
          <a key={series} href={settingsHref(name, series)}>
            {series}
          </a>,
        ])}
      </p>
    </div>
  );
}

/** A pin must be spelt as it was uploaded, and people copy the short id that the page shows. */
async function limitsPatch(project: string, edits: Partial<Draft>, saved: Limits) {
  const patch = patchOf(edits, saved);
  if (!patch.pinned_commit) return patch;
  try {
    const { commit } = await requestJson<Commit>(commitPath(project, patch.pinned_commit));
    return { ...patch, pinned_commit: commit };
  } catch (error) {
    if (error instanceof ApiError && error.status === 404) return patch;
    throw error;
  }
}

/** What has been edited since `project` was loaded. Saving loads it again. */
function useEdits<T>(project: Project) {
  const [state, setState] = useState<{ of: Project; edits: Partial<T> }>();
  const edits: Partial<T> = state?.of === project ? state.edits : {};
  const edit = (more: Partial<T>) => setState({ of: project, edits: { ...edits, ...more } });
  return { edits, edit, edited: Object.keys(edits).length > 0 };
}

interface FormProps extends Props {
  edited: boolean;
  patch: () => Promise<ProjectPatch>;
  /** What removes all of these settings, if that can be done. */
  removal?: ProjectPatch;
  children: ComponentChildren;
}

function Form({ project, edited, patch, removal, onChange, children }: FormProps) {
  const mayConfigure = useMayConfigure(project.name);
  const [saved, setSaved] = useState(false);
  const action = useAction();
  const save = (make: FormProps["patch"]) =>
    action.run(async () => {
      const body = JSON.stringify(await make());
      await request(projectPath(project.name), { method: "PATCH", body });
      setSaved(true);
      onChange();
    });
  const submit = (event: Event) => {
    event.preventDefault();
    save(patch);
  };
  return (
    <form class="settings" onSubmit={submit}>
      {!mayConfigure && (
        <p class="padded muted">
          <a href={signInHref()}>Sign in with an admin token</a> to change the settings.
        </p>
      )}
      <fieldset disabled={!mayConfigure}>{children}</fieldset>
      {action.error && <Failure error={action.error} />}
      {mayConfigure && (
        <div class="toolbar">
          <button class="primary" disabled={!edited || action.busy}>
            Save
          </button>
          {removal && (
            <button type="button" disabled={action.busy} onClick={() => save(async () => removal)}>
              Remove its own settings
            </button>
          )}
          <span class="muted" role="status">
            {action.busy
              ? "Saving…"
              : saved && !edited
                ? "Saved."
                : "A change also applies to past runs."}
          </span>
        </div>
      )}
    </form>
  );
}

type General = Pick<ProjectPatch, "default_branch" | "public" | "description">;

function GeneralFields(props: {
  project: Project;
  edits: General;
  onEdit: (edits: General) => void;
}) {
  const { project, edits, onEdit } = props;
  const { default_branch: branch, default_branch_set: isSet } = project;
  const shown = { ...project, default_branch: isSet ? branch : null, ...edits };
  return (
    <>
      <Setting
        name="Default branch"
        help="The overview, the badge and the open regressions are of it."
      >
        <BranchPicker
          label="Branch"
          project={project.name}
          value={shown.default_branch ?? ""}
          none="as uploads say"
          placeholder={isSet ? "as uploads say" : `${branch}, as uploads say`}
          orUnknown
          onChoose={(chosen) => onEdit({ default_branch: chosen || null })}
        />
      </Setting>
      <Setting name="Access" help="It covers every run, and the files that were uploaded.">
        <label class="field">
          <input
            type="checkbox"
            checked={!!shown.public}
            onChange={() => onEdit({ public: !shown.public })}
          />
          Public: anyone may read it without a token
        </label>
      </Setting>
      <Setting name="Description" help="Shown beside the project's name.">
        <TextField
          label="Text"
          class="wide"
          value={shown.description ?? ""}
          onEdit={(description) => onEdit({ description })}
        />
      </Setting>
    </>
  );
}

function ProjectForm({ project, onChange }: Props) {
  const limits = useEdits<Draft>(project);
  const general = useEdits<General>(project);
  const patch = async () => ({
    ...general.edits,
    ...(await limitsPatch(project.name, limits.edits, project)),
  });
  const draft = { ...draftOf(project), ...limits.edits };
  return (
    <Form
      project={project}
      edited={limits.edited || general.edited}
      patch={patch}
      onChange={onChange}
    >
      <LimitsFields project={project.name} saved={project} draft={draft} onEdit={limits.edit} />
      <GeneralFields project={project} edits={general.edits} onEdit={general.edit} />
    </Form>
  );
}

function SeriesForm({ project, name, onChange }: Props & { name: string }) {
  const { edits, edit, edited } = useEdits<Draft>(project);
  const found = useJson<{ series: Series[] }>(`${projectPath(project.name)}/series`, {
    series: name,
  }).value?.series;
  const hasOwn = Object.hasOwn(project.series, name);
  const saved = hasOwn ? project.series[name] : {};
  const patch = async () => ({ series: { [name]: await limitsPatch(project.name, edits, saved) } });
  const removal = hasOwn ? { series: { [name]: null } } : undefined;
  return (
    <Form project={project} edited={edited} patch={patch} removal={removal} onChange={onChange}>
      {found?.length === 0 ? (
        <p class="padded warn">
          No series has this name, so its settings do nothing until one does.
        </p>
      ) : (
        <p class="padded muted">What is left empty is as for the whole project.</p>
      )}
      <LimitsFields
        project={project.name}
        series={{ name, arenas: found?.[0]?.latest.arenas, inherited: project }}
        saved={saved}
        draft={{ ...draftOf(saved), ...edits }}
        onEdit={edit}
      />
    </Form>
  );
}

function OwnSettings({ project }: { project: Project }) {
  const entries = Object.entries(project.series);
  if (entries.length === 0) return null;
  return (
    <section class="padded own-settings" aria-label="Series with settings of their own">
      <h2>Series with settings of their own</h2>
      {entries.map(([name, limits]) => (
        <p key={name}>
          <a href={settingsHref(project.name, name)}>{name}</a>{" "}
          <LimitsInWords project={project.name} limits={limits} />
        </p>
      ))}
    </section>
  );
}

export function Settings({ project, params: { series }, onChange }: Props & { params: Params }) {
  return (
    <>
      <div class="toolbar">
        <SeriesPicker
          label="Settings of"
          project={project.name}
          value={series}
          none="the whole project"
          onChoose={(chosen) => go(settingsHref(project.name, chosen || undefined))}
        />
      </div>
      {series === undefined ? (
        <ProjectForm project={project} onChange={onChange} />
      ) : (
        <SeriesForm key={series} project={project} name={series} onChange={onChange} />
      )}
      <OwnSettings project={project} />
    </>
  );
}
