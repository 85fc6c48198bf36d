// What the peak is made of, ranked and grouped.
import type { ComponentChildren } from "preact";
import type { Arena } from "../plan/plan";
import { provenanceOf, withoutFolders, type Provenance } from "../plan/provenance";
import { counted, exactSize, grouped, percent, size } from "../shell/format";
import { amended, go } from "../shell/route";
import { Empty } from "../shell/states";
import { Table } from "../shell/table";
import { Choice, Scroller, Share, Size } from "../shell/widgets";
import { Source, StepLink, TensorLink, type Selection } from "./selection";

const GROUPS = ["tensor", "location", "scope", "op", "kind"] as const;

interface Row {
  name: ComponentChildren;
  note: string;
  bytes: number;
  source?: Provenance;
  current?: boolean;
}

type Group = (typeof GROUPS)[number];

function GroupName({ group, name }: { group: Group; name: string }) {
  if (group !== "location" || name === "" || name === "(others)") {
    return <span class="name">{name || "(none)"}</span>;
  }
  return (
    <a class="name" href={amended({ q: name })} title={`Find ${name} on the map`}>
      {withoutFolders(name)}
    </a>
  );
}

function rowsOf(peak: Arena["peak"], group: Group, selected?: string): Row[] {
  if (group === "tensor") {
    return peak.tensors.map((tensor) => ({
      name: <TensorLink name={tensor.id} />,
      note: tensor.op || tensor.kind,
      bytes: tensor.bytes,
      source: provenanceOf(tensor),
      current: tensor.id === selected,
    }));
  }
  return (peak[`by_${group}`] ?? []).map(({ name, tensors, bytes }) => ({
    name: <GroupName group={group} name={name} />,
    note: counted(tensors, "tensor"),
    bytes,
  }));
}

export function Peak({ plan, arena, params }: Selection) {
  const { peak, split } = arena;
  if (peak.step === null) return <Empty>Nothing is ever live in this arena.</Empty>;
  const groups = GROUPS.filter((name) => name !== "location" || peak.by_location?.length);
  const group = groups.find((name) => name === params.group) ?? "tensor";
  const rows = rowsOf(peak, group, params.tensor);
  // More than the peak if an output covers its input. The text report's shares are of this too.
  const whole = peak.by_kind.reduce((sum, { bytes }) => sum + bytes, 0);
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
        {whole > arena.peak_live && (
          <p class="muted">
            The shares are of {size(whole)}: an output and the input that it overwrites both have{" "}
            {size(whole - arena.peak_live)}, which the peak counts once.
          </p>
        )}
        <Choice
          label="Group by"
          value={group}
          options={groups}
          onChoose={(chosen) => go(amended({ group: chosen }))}
        />
      </div>
      <Table label={`The peak by ${group}`}>
        <tbody>
          {rows.map(({ name, note, bytes, source, current }, index) => (
            <tr key={index} class={current ? "current" : ""}>
              <td class="wraps">
                {name} <small>{note}</small>
                {source && <Source of={source} />}
              </td>
              <td class="number">
                <Size bytes={bytes} />
              </td>
              <td>
                <Share part={bytes} total={rows[0].bytes} />
              </td>
              <td class="number muted">{percent(bytes, whole)}</td>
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
