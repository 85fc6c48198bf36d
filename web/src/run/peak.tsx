// What the peak is made of, ranked and grouped.
import type { ComponentChildren } from "preact";
import { counted, exactSize, grouped, percent, size } from "../shell/format";
import { amended, go } from "../shell/route";
import { Empty } from "../shell/states";
import { Table } from "../shell/table";
import { Choice, Scroller, Share, Size } from "../shell/widgets";
import { StepLink, TensorLink, type Selection } from "./selection";

const GROUPS = ["tensor", "scope", "op", "kind"] as const;

interface Row {
  name: ComponentChildren;
  note: string;
  bytes: number;
  current?: boolean;
}

export function Peak({ plan, arena, params }: Selection) {
  const { peak, split } = arena;
  if (peak.step === null) return <Empty>Nothing is ever live in this arena.</Empty>;
  const group = GROUPS.find((name) => name === params.group) ?? "tensor";
  const rows: Row[] =
    group === "tensor"
      ? peak.tensors.map(({ id, op, kind, bytes }) => ({
          name: <TensorLink name={id} />,
          note: op || kind,
          bytes,
          current: id === params.tensor,
        }))
      : peak[`by_${group}`].map(({ name, tensors, bytes }) => ({
          name: <span class="name">{name || "(none)"}</span>,
          note: counted(tensors, "tensor"),
          bytes,
        }));
  return (
    <Scroller label="Peak">
      <div class="padded">
        <p>
          <strong>{exactSize(arena.peak_live)}</strong> in {counted(peak.tensor_count, "tensor")} at
          the peak, <StepLink plan={plan} step={peak.step} />.{" "}
          {arena.waste_known === false
            ? "How much of the arena is then unused is unknown."
            : `The arena then has ${size(split.live)} in use, ${size(split.padding)} of padding and ${size(split.holes)} of holes.`}
        </p>
        <Choice
          label="Group by"
          value={group}
          options={GROUPS}
          onChoose={(chosen) => go(amended({ group: chosen }))}
        />
      </div>
      <Table label={`The peak by ${group}`}>
        <tbody>
          {rows.map(({ name, note, bytes, current }, index) => (
            <tr key={index} class={current ? "current" : ""}>
              <td class="wraps">
                {name} <small>{note}</small>
              </td>
              <td class="number">
                <Size bytes={bytes} />
              </td>
              <td>
                <Share part={bytes} total={rows[0].bytes} />
              </td>
              <td class="number muted">{percent(bytes, arena.peak_live)}</td>
            </tr>
          ))}
        </tbody>
      </Table>
      {group === "tensor" && peak.tensor_count > rows.length && (
        <Empty>
          <a href={amended({ tab: "membuf", step: peak.step, sort: "-size" })}>
            See all {grouped(peak.tensor_count)} in the membuf view
          </a>
        </Empty>
      )}
    </Scroller>
  );
}
