// The arena kernel by kernel: its blocks while one step runs, and what that step does to each.
import { useMemo } from "preact/hooks";
import { boundsOf } from "../map/view";
import { blocksAt, type Block } from "../plan/blocks";
import { isKernel, liveBytesAt, pointAt, storageOf, type Arena, type Plan } from "../plan/plan";
import { grouped, size } from "../shell/format";
import { go } from "../shell/route";
import { stepHref, TensorLink, type Selection } from "./selection";
import { sharingAt, type Sharing } from "./sharing";
import { byValue, SortedTable, type Column } from "./sorted_table";
import { sizeColumn, TensorName } from "./tables";

const SHARING_WORDS: Record<Sharing["kind"], { words: string; tone: string }> = {
  clash: { words: "clashes with", tone: "bad" },
  unverified: { words: "unverified: on the bytes of", tone: "warn" },
  unknown: { words: "shares bytes with", tone: "" },
  "in place": { words: "in place on", tone: "" },
  overwritten: { words: "reused in place by", tone: "" },
};

interface Status {
  /** Such as "read, last use". */
  use: string;
  sharing: Sharing[];
}

function statuses(plan: Plan, step: number, blocks: Block[]): Status[] {
  const { tensors, kernels } = plan;
  const listed = (lists: typeof kernels.inputs) => (isKernel(plan, step) ? lists.at(step) : []);
  const storages = (ids: number[]) => new Set(ids.map((tensor) => storageOf(plan, tensor)));
  const outputs = listed(kernels.outputs).filter((tensor) => tensors.kind.at(tensor) !== "view");
  const [read, written] = [storages(listed(kernels.inputs)), storages(outputs)];
  const scratch = storages(listed(kernels.workspaces));
  const sharing = sharingAt(blocks, plan.report, {
    nameOf: (storage) => tensors.id.at(storage),
    replaces: (output, input) => written.has(output) && read.has(input),
  });
  return blocks.map(({ tensor }, row) => {
    if (tensor === null) return { use: "free", sharing: [] };
    const words = [
      written.has(tensor)
        ? "written"
        : tensors.first[tensor] === step && !scratch.has(tensor) && "new",
      scratch.has(tensor) && "workspace",
      read.has(tensor) && "read",
      tensors.end[tensor] === step + 1 && !scratch.has(tensor) && "last use",
    ];
    return { use: words.filter(Boolean).join(", ") || "held", sharing: sharing[row] };
  });
}

/** Names the partner of the worst kind. */
function StatusCell({ plan, use, sharing }: Status & { plan: Plan }) {
  const kinds = Object.keys(SHARING_WORDS);
  const [worst] = [...sharing].sort((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind));
  if (!worst) return <span class={/^(free|held)$/.test(use) ? "muted" : ""}>{use}</span>;
  const { words, tone } = SHARING_WORDS[worst.kind];
  return (
    <>
      {use},{" "}
      <span class={tone}>
        {words} <TensorLink name={plan.tensors.id.at(worst.other)} />
        {sharing.length > 1 && " and others"}
      </span>
    </>
  );
}

/** The next or previous kernel; without kernels, the nearest step at which live bytes change. */
function neighbour(plan: Plan, { curve }: Arena, step: number, direction: 1 | -1): number {
  if (plan.kernels.id.length > 0) return step + direction;
  const point = direction > 0 ? pointAt(curve, step) + 1 : pointAt(curve, step - 1);
  return curve.step[point] ?? step + direction;
}

function Stepper({ plan, arena, step }: { plan: Plan; arena: Arena; step: number }) {
  const [first, end] = useMemo(() => boundsOf(arena).x, [arena]);
  const button = (label: string, sign: string, to: number) => (
    <button aria-label={label} disabled={to < first || to >= end} onClick={() => go(stepHref(to))}>
      {sign}
    </button>
  );
  return (
    <div class="toolbar">
      <span class="joined">
        {button("Previous step", "‹", neighbour(plan, arena, step, -1))}
        {button("Next step", "›", neighbour(plan, arena, step, 1))}
      </span>
      <input
        type="range"
        aria-label="Step"
        min={first}
        max={end - 1}
        value={step}
        onInput={(event) => go(stepHref(event.currentTarget.valueAsNumber), true)}
      />
      {button("Go to the peak", "Peak", arena.peak.step ?? end)}
    </div>
  );
}

export function Membuf({ plan, arena, tensor, params, ...selection }: Selection) {
  const step = selection.step ?? arena.peak.step ?? 0;
  const blocks = useMemo(() => blocksAt(arena.boxes, step, arena.size), [arena, step]);
  const status = useMemo(() => statuses(plan, step, blocks), [plan, step, blocks]);
  const nameOf = (row: number) => {
    const owner = blocks[row].tensor;
    return owner === null ? null : plan.tensors.id.at(owner);
  };
  const columns: Column[] = [
    {
      name: "Offset",
      class: "number",
      show: (row) => grouped(blocks[row].offset),
      compare: byValue((row) => blocks[row].offset),
    },
    sizeColumn("Size", (row) => blocks[row].size),
    {
      name: "Tensor",
      class: "wraps",
      show: (row) =>
        blocks[row].tensor !== null && <TensorName plan={plan} tensor={blocks[row].tensor} />,
      compare: (a, b) => (nameOf(a) ?? "").localeCompare(nameOf(b) ?? ""),
    },
    {
      name: "Status",
      class: "words",
      show: (row) => <StatusCell plan={plan} {...status[row]} />,
      compare: (a, b) => status[a].use.localeCompare(status[b].use),
    },
  ];
  const storage = tensor < 0 ? -1 : storageOf(plan, tensor);
  const chosen = blocks.findIndex((block) => block.tensor === storage);
  const gap = blocks.reduce((most, b) => (b.tensor === null ? Math.max(most, b.size) : most), 0);
  const table = { data: blocks, count: blocks.length, columns, sort: params.sort, chosen };
  return (
    <>
      <Stepper plan={plan} arena={arena} step={step} />
      <p class="step-line" role="status">
        <strong>Step {grouped(step)}</strong>{" "}
        {isKernel(plan, step) && <span class="name">{plan.kernels.id.at(step)} </span>}
        <span class="muted">
          {isKernel(plan, step) && plan.kernels.op.at(step)} ·{" "}
          {size(liveBytesAt(arena.curve, step))} live, largest gap {size(gap)}
        </span>
      </p>
      <SortedTable label="Blocks" {...table} />
    </>
  );
}
