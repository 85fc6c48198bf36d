// The commits that grew an arena or broke the plan, and accepting an intended increase.
import { useState } from "preact/hooks";
import { request } from "../api/client";
import { useAction } from "../api/load";
import type { Acceptance, Regression } from "../api/service";
import { dateTime } from "../shell/format";
import { useMayWrite } from "../shell/session";
import { WriteHint } from "../shell/sign_in";
import { Empty } from "../shell/states";
import { Table } from "../shell/table";
import { Badge, Delta, Scroller } from "../shell/widgets";
import { compareHref, RunLink, seriesHref } from "./run_links";

interface AcceptProps {
  project: string;
  run: number;
  accepted: Acceptance | null;
  onChange: () => void;
}

export function Accept({ project, run, accepted, onChange }: AcceptProps) {
  const mayWrite = useMayWrite(project);
  const [note, setNote] = useState<string | null>(null);
  const action = useAction();
  const send = (method: string, body?: string) =>
    action.run(async () => {
      await request(`runs/${run}/accept`, { method, body });
      setNote(null);
      onChange();
    });
  const submit = (event: Event) => {
    event.preventDefault();
    send("POST", JSON.stringify({ note }));
  };
  return (
    <form class="accept" onSubmit={submit}>
      {accepted && (
        <span>
          Accepted{accepted.by && ` by ${accepted.by}`}
          {accepted.note && `: “${accepted.note}”`}
        </span>
      )}
      {mayWrite && note === null && (
        <button
          type="button"
          disabled={action.busy}
          onClick={() => (accepted ? send("DELETE") : setNote(""))}
        >
          {accepted ? "Undo" : "Accept…"}
        </button>
      )}
      {note !== null && (
        <>
          <input
            ref={(input) => void (note === "" && input?.focus())}
            aria-label="Why the increase is intended"
            placeholder="Why it is intended"
            value={note}
            onInput={(event) => setNote(event.currentTarget.value)}
          />
          <button class="primary" disabled={action.busy}>
            Accept
          </button>
          <button type="button" onClick={() => setNote(null)}>
            Cancel
          </button>
        </>
      )}
      {action.error && (
        <span class="bad" role="alert">
          {action.error.message}
        </span>
      )}
    </form>
  );
}

const TONES = { open: "bad", accepted: "plain", mended: "good" } as const;

const isOpenIncrease = ({ state, kind }: Regression) => state === "open" && kind !== "broke";

function RegressionRow(props: { project: string; item: Regression; onChange: () => void }) {
  const { project, item, onChange } = props;
  const acceptable = item.accepted || isOpenIncrease(item);
  return (
    <tr>
      <td>
        <RunLink id={item.run} commit={item.commit} />
        <div class="muted">{dateTime(item.time)}</div>
      </td>
      <td>
        <div class="whole">
          <a href={seriesHref(project, item.series, item.branch)}>{item.series}</a>
          <div class="muted">{item.branch}</div>
        </div>
      </td>
      <td class="wraps prose">
        <strong>{item.kind}</strong>: {item.message}{" "}
        {item.baseline_run !== null && <a href={compareHref(item.baseline_run, item.run)}>Why?</a>}
      </td>
      <td class="number">{item.delta_bytes !== null && <Delta bytes={item.delta_bytes} />}</td>
      <td class="wraps">
        <div class="buttons">
          <Badge tone={TONES[item.state]}>{item.state}</Badge>
          {item.mended && (
            <span>
              by <RunLink id={item.mended.run} commit={item.mended.commit} />
            </span>
          )}
          {acceptable && (
            <Accept project={project} run={item.run} accepted={item.accepted} onChange={onChange} />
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
  if (props.items.length === 0) return <Empty>No regression matches.</Empty>;
  return (
    <>
      {props.items.some(isOpenIncrease) && (
        <WriteHint project={props.project} to="accept an increase" />
      )}
      <Scroller label="Regressions">
        <Table>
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
