// Accepting an intended increase, and the record of who did so, when and why.
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { request, type Query } from "../api/client";
import { useAction } from "../api/load";
import type { Acceptance } from "../api/service";
import { dateTime, size } from "../shell/format";
import { useMayWrite } from "../shell/session";

function Refusal({ error }: { error?: Error }) {
  if (!error) return null;
  return (
    <span class="bad" role="alert">
      {error.message}
    </span>
  );
}

interface AcceptProps {
  project: string;
  /** The route that accepts. */
  path: string;
  query?: Query;
  label?: string;
  onChange: () => void;
}

export function Accept({ project, path, query, label = "Accept", onChange }: AcceptProps) {
  const [asking, setAsking] = useState(false);
  const input = useRef<HTMLInputElement>(null);
  const action = useAction();
  useLayoutEffect(() => input.current?.focus(), [asking]);
  if (!useMayWrite(project)) return null;
  if (!asking) return <button onClick={() => setAsking(true)}>{label}…</button>;
  const submit = (event: Event) => {
    event.preventDefault();
    const body = JSON.stringify({ note: input.current!.value.trim() });
    action.run(async () => {
      await request(path, { method: "POST", query, body });
      setAsking(false);
      onChange();
    });
  };
  return (
    <form class="accept" onSubmit={submit}>
      <input
        ref={input}
        aria-label="Why the increase is intended"
        placeholder="Why it is intended"
      />
      <button class="primary" disabled={action.busy}>
        {label}
      </button>
      <button type="button" onClick={() => setAsking(false)}>
        Cancel
      </button>
      <Refusal error={action.error} />
    </form>
  );
}

/** Accepting several arenas at once makes an acceptance for each, which are told as one. */
function byOccasion(acceptances: Acceptance[]): Acceptance[][] {
  const groups = new Map<string, Acceptance[]>();
  for (const entry of acceptances) {
    const key = JSON.stringify([entry.time, entry.by, entry.note, entry.withdrawn]);
    groups.set(key, [...(groups.get(key) ?? []), entry]);
  }
  return [...groups.values()];
}

function Occasion({ group }: { group: Acceptance[] }) {
  const [{ by, time, note, withdrawn }] = group;
  const amounts = group.flatMap(({ arena, size: bytes }) =>
    arena === null || bytes === null ? [] : `${arena} up to ${size(bytes)}`,
  );
  return (
    <li class={withdrawn ? "muted" : ""}>
      Accepted{by && ` by ${by}`} on {dateTime(time)}
      {note && `: “${note}”`} <small>{amounts.join(", ")}</small>
      {withdrawn && ` Withdrawn on ${dateTime(withdrawn)}.`}
    </li>
  );
}

interface AcceptancesProps {
  project: string;
  run: number;
  acceptances: Acceptance[];
  onChange: () => void;
}

export function Acceptances({ project, run, acceptances, onChange }: AcceptancesProps) {
  const mayUndo = useMayWrite(project) && acceptances.some(({ withdrawn }) => !withdrawn);
  const action = useAction();
  if (acceptances.length === 0) return null;
  const undo = () => request(`runs/${run}/accept`, { method: "DELETE" }).then(onChange);
  return (
    <div class="acceptances">
      <ul>
        {byOccasion(acceptances).map((group, index) => (
          <Occasion key={index} group={group} />
        ))}
      </ul>
      {mayUndo && (
        <button
          title="Withdraw every acceptance that bears on this run"
          disabled={action.busy}
          onClick={() => action.run(undo)}
        >
          Undo
        </button>
      )}
      <Refusal error={action.error} />
    </div>
  );
}
