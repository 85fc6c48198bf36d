// Budgets, tolerances and the pinned commit: the fields of a form, and the same in words.
import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { ApiError } from "../api/client";
import { useJson } from "../api/load";
import type { Commit } from "../api/service";
import { arenaName, calledBy, type ArenaKey } from "./arenas";
import { draftOf, typedSize, type Draft, type Limits } from "./limits";
import { CommitLink, commitPath } from "./run_links";

const budgetsInWords = ({ budgets = {} }: Limits) =>
  Object.entries(budgets)
    .map(([arena, bytes]) => `${arena === "*" ? "each arena" : arena} ${typedSize(bytes)}`)
    .join(", ");

export function LimitsInWords({ project, limits }: { project: string; limits: Limits }) {
  const { tolerance_bytes: bytes, tolerance_percent: percent, pinned_commit: pinned } = limits;
  const either = [bytes && typedSize(bytes), percent && `${percent}%`].filter(Boolean);
  const budgets = budgetsInWords(limits);
  return (
    <span class="muted prose">
      {(bytes ?? percent) !== undefined && `Tolerance: ${either.join(" or ") || "none"}. `}
      {budgets && `Budget: ${budgets}. `}
      {pinned && (
        <>
          Pinned: <CommitLink project={project} commit={pinned} />.
        </>
      )}
    </span>
  );
}

export function Setting(props: { name: string; help: string; children: ComponentChildren }) {
  return (
    <div class="setting" role="group" aria-label={props.name}>
      <div>
        <h2>{props.name}</h2>
        <small>{props.help}</small>
      </div>
      <div class="controls">{props.children}</div>
    </div>
  );
}

interface TextProps {
  label: string;
  value: string;
  placeholder?: string;
  list?: string;
  class?: string;
  onEdit: (text: string) => void;
}

export function TextField({ label, onEdit, ...input }: TextProps) {
  return (
    <label class="field">
      <span>{label}</span>
      <input {...input} spellcheck={false} onInput={(event) => onEdit(event.currentTarget.value)} />
    </label>
  );
}

interface Props {
  project: string;
  /** Absent for the project as a whole. `arenas` are those of its latest run, if it has one. */
  series?: { name: string; arenas?: ArenaKey[]; inherited: Limits };
  saved: Limits;
  draft: Draft;
  onEdit: (edits: Partial<Draft>) => void;
}

function Budgets({ series, draft: { budgets }, onEdit }: Props) {
  const list = useId();
  const inherited = series && budgetsInWords(series.inherited);
  const replace = (index: number, ...rows: Draft["budgets"]) =>
    onEdit({ budgets: budgets.flatMap((row, at) => (at === index ? rows : row)) });
  const bindsNothing = (arena: string) =>
    series?.arenas && !["", "*"].includes(arena) && !calledBy(series.arenas, arena);
  return (
    <>
      {budgets.map((row, index) => (
        <div class="buttons" key={index}>
          <TextField
            label="Arena"
            list={list}
            value={row.arena}
            onEdit={(arena) => replace(index, { ...row, arena })}
          />
          <TextField
            label="Size"
            placeholder="512 KiB"
            value={row.size}
            onEdit={(size) => replace(index, { ...row, size })}
          />
          <button type="button" onClick={() => replace(index)}>
            Remove
          </button>
          {bindsNothing(row.arena.trim()) && (
            <span class="warn">The latest run has no such arena.</span>
          )}
        </div>
      ))}
      <datalist id={list}>
        {["*", ...(series?.arenas ?? []).map(arenaName)].map((arena) => (
          <option key={arena} value={arena} />
        ))}
      </datalist>
      <button
        type="button"
        onClick={() =>
          onEdit({ budgets: [...budgets, { arena: budgets.length > 0 ? "" : "*", size: "" }] })
        }
      >
        Add a budget
      </button>
      {inherited && <span class="muted">From the project: {inherited}.</span>}
    </>
  );
}

/** Leads to the saved pin, or says that it binds nothing. */
function PinState({ project, series, pinned }: Props & { pinned: string }) {
  const { value, error } = useJson<Commit>(commitPath(project, pinned));
  const passing = value?.series.some(
    (run) => run.verdict === "pass" && (!series || run.series === series.name),
  );
  if (passing) return <CommitLink project={project} commit={value!.commit} />;
  const unknown = error instanceof ApiError && error.status === 404;
  if (!value && !unknown) return null;
  return <span class="warn">This commit has no passing run, so the pin does nothing.</span>;
}

export function LimitsFields(props: Props) {
  const { series, saved, draft, onEdit } = props;
  const inherited = draftOf(series?.inherited ?? {});
  return (
    <>
      <Setting name="Budgets" help="By an arena's name or id; * is each arena without its own.">
        <Budgets {...props} />
      </Setting>
      <Setting name="Tolerance" help="Growth within either is no regression.">
        <div class="buttons">
          <TextField
            label="In bytes"
            value={draft.bytes}
            placeholder={inherited.bytes}
            onEdit={(bytes) => onEdit({ bytes })}
          />
          <TextField
            label="In percent"
            value={draft.percent}
            placeholder={inherited.percent}
            onEdit={(percent) => onEdit({ percent })}
          />
        </div>
      </Setting>
      <Setting
        name="Pinned commit"
        help="Later runs are also held against it, to catch slow growth."
      >
        <div class="buttons">
          <TextField
            label="Commit"
            value={draft.pinned}
            placeholder={inherited.pinned}
            onEdit={(pinned) => onEdit({ pinned })}
          />
          {saved.pinned_commit === draft.pinned && draft.pinned && (
            <PinState {...props} pinned={draft.pinned} />
          )}
        </div>
      </Setting>
    </>
  );
}
