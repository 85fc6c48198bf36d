// Every tensor and every kernel, narrowed by the map's search.
import { useMemo } from "preact/hooks";
import type { Labels } from "../plan/columns";
import { liveBytesAt, type Arena, type Plan } from "../plan/plan";
import { provenanceAt } from "../plan/provenance";
import { searchKernels } from "../plan/search";
import { grouped, range } from "../shell/format";
import { amended } from "../shell/route";
import { Size } from "../shell/widgets";
import {
  searchText,
  Source,
  StepLink,
  TensorLink,
  useTensorNamed,
  type Selection,
} from "./selection";
import { byValue, SortedTable, type Column } from "./sorted_table";

const labelColumn = (name: string, labels: Labels): Column => ({
  name,
  show: (row) => labels.at(row),
  compare: (a, b) => labels.compare(a, b),
});

export function sizeColumn(name: string, bytes: (row: number) => number): Column {
  return {
    name,
    class: "number",
    show: (row) => <Size bytes={bytes(row)} />,
    compare: byValue(bytes),
  };
}

/** A tensor's cell in a table. */
export function TensorName({ plan, tensor }: { plan: Plan; tensor: number }) {
  return (
    <>
      <TensorLink name={plan.tensors.id.at(tensor)} />
      <Source of={provenanceAt(plan.tensors, tensor)} />
    </>
  );
}

function ArenaName({ arena }: { arena?: Arena }) {
  return (
    <>
      {arena?.id ?? "–"}
      {arena?.name && <small class="source">{arena.name}</small>}
    </>
  );
}

export function TensorTable(props: Selection & { matches: Uint8Array | null }) {
  const { plan, tensor, params, matches } = props;
  const { id, kind, size, arena, offset, first, end } = plan.tensors;
  const arenaColumn: Column = {
    name: "Arena",
    show: (row) => <ArenaName arena={plan.arenas[arena[row] - 1]} />,
    compare: byValue((row) => arena[row]),
  };
  const columns: Column[] = [
    {
      name: "Tensor",
      class: "wraps",
      show: (row) => <TensorName plan={plan} tensor={row} />,
      compare: (a, b) => id.compare(a, b),
    },
    sizeColumn("Size", (row) => size[row]),
    {
      name: "Offset",
      class: "number",
      show: (row) => (arena[row] > 0 ? grouped(offset[row]) : "–"),
      compare: byValue((row) => (arena[row] > 0 ? offset[row] : -1)),
    },
    {
      name: "Live",
      class: "number",
      show: (row) => (first[row] < end[row] ? range(first[row], end[row]) : "–"),
      compare: byValue((row) => end[row] - first[row]),
    },
    labelColumn("Kind", kind),
    ...(plan.arenas.length > 1 ? [arenaColumn] : []),
  ];
  const table = { data: plan, count: id.length, matches, columns, sort: params.sort };
  return <SortedTable label="Tensors" {...table} chosen={tensor} />;
}

/** Those that the search finds; with `read`, only those that read that tensor. */
function kernelsShown(plan: Plan, text: string, read: number): Uint8Array | null {
  const found = text ? searchKernels(plan, text) : null;
  if (read < 0) return found;
  const shown = new Uint8Array(plan.kernels.id.length);
  for (const step of plan.kernels.inputs.rowsWith(read)) shown[step] = found?.[step] ?? 1;
  return shown;
}

export function KernelTable({ plan, arena, tensor, step, params }: Selection) {
  const { id, op, stream } = plan.kernels;
  const [text, read] = [searchText(params), useTensorNamed(plan, params.reads)];
  const matches = useMemo(() => kernelsShown(plan, text, read), [plan, text, read]);
  const columns: Column[] = [
    { name: "Step", class: "number", show: grouped, compare: (a, b) => a - b },
    {
      name: "Kernel",
      class: "wraps",
      show: (row) => (
        <>
          <StepLink plan={plan} step={row} />
          <Source of={provenanceAt(plan.kernels, row)} />
        </>
      ),
      compare: (a, b) => id.compare(a, b),
    },
    labelColumn("Op", op),
    ...(stream.names.length > 1 ? [labelColumn("Stream", stream)] : []),
    sizeColumn("Live bytes", (row) => liveBytesAt(arena.curve, row)),
  ];
  const chosen = tensor >= 0 ? plan.tensors.producer[tensor] - 1 : (step ?? -1);
  const table = { data: arena, count: id.length, matches, columns, sort: params.sort };
  return (
    <>
      {read >= 0 && (
        <p class="padded">
          The readers of <TensorLink name={params.reads!} />.{" "}
          <a href={amended({ reads: null })}>Show all kernels</a>
        </p>
      )}
      <SortedTable label="Kernels" {...table} chosen={chosen} />
    </>
  );
}
