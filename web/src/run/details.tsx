// All that is known of the selected tensor, or else of the selected step.
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { isKernel, liveBytesAt, storageOf, type Plan } from "../plan/plan";
import { provenanceAt, type Provenance } from "../plan/provenance";
import { arenaLabel, exactSize, grouped, range } from "../shell/format";
import { amended } from "../shell/route";
import { Scroller } from "../shell/widgets";
import {
  readersHref,
  StepLink,
  stepName,
  TensorLink,
  type Selection,
} from "./selection";

const MOST_LISTED = 24;

export function Fact({
  name,
  children,
}: {
  name: string;
  children: ComponentChildren;
}) {
  return (
    <>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </>
  );
}

export function Listed<T>(props: {
  name: string;
  items: T[];
  show: (item: T) => ComponentChildren;
  /** Where all of them are listed. */
  href?: string;
}) {
  const { name, items, show, href } = props;
  if (items.length === 0) return null;
  const more = `${grouped(items.length - MOST_LISTED)} more`;
  return (
    <Fact name={name}>
      {items
        .slice(0, MOST_LISTED)
        .map((item, index) => [index > 0 && ", ", show(item)])}
      {items.length > MOST_LISTED && (
        <> and {href ? <a href={href}>{more}</a> : more}</>
      )}
    </Fact>
  );
}

export function ProvenanceFacts({ location, scope }: Provenance) {
  return (
    <>
      <NameFact name="Location" text={location} />
      <NameFact name="Scope" text={scope} />
    </>
  );
}

function NameFact({ name, text }: { name: string; text: string }) {
  return text ? (
    <Fact name={name}>
      <span class="name">{text}</span>
    </Fact>
  ) : null;
}

function TensorFacts({ plan, tensor }: { plan: Plan; tensor: number }) {
  const { tensors, kernels } = plan;
  const readers = useMemo(
    () => kernels.inputs.rowsWith(tensor),
    [kernels, tensor],
  );
  const arena = plan.arenas[tensors.arena[tensor] - 1];
  const [offset, size] = [tensors.offset[tensor], tensors.size[tensor]];
  const [first, end] = [tensors.first[tensor], tensors.end[tensor]];
  const bytes = range(offset, offset + size + tensors.gaps[tensor]);
  const layout = tensors.layout.at(tensor);
  const storage = storageOf(plan, tensor);
  const producer = tensors.producer[tensor] - 1;
  return (
    <dl class="facts">
      <Fact name="Size">
        {exactSize(size)} {tensors.shape.at(tensor)} {tensors.kind.at(tensor)}
        {storage !== tensor && " of "}
        {storage !== tensor && <TensorLink name={tensors.id.at(storage)} />}
      </Fact>
      <ProvenanceFacts {...provenanceAt(tensors, tensor)} />
      <Fact name="Bytes">
        {arena ? `${bytes} of ${arenaLabel(arena)}` : "outside the plan"}
      </Fact>
      {layout && <Fact name="Layout">{layout}</Fact>}
      {first < end && <Fact name="Live">steps {range(first, end)}</Fact>}
      {producer >= 0 && (
        <Fact name="Made by">
          <StepLink plan={plan} step={producer} /> {kernels.op.at(producer)}
        </Fact>
      )}
      <Listed
        name="Read by"
        items={readers}
        href={readersHref(tensors.id.at(tensor))}
        show={(step) => <StepLink plan={plan} step={step} />}
      />
      <NameFact name="Attrs" text={tensors.attrs.at(tensor)} />
    </dl>
  );
}

function FusedFact({ plan, step }: { plan: Plan; step: number }) {
  const ends = plan.kernels.fused.at(step);
  return ends.length === 0 ? null : (
    <Fact name="Fused">
      <StepLink plan={plan} step={ends[0]} /> to{" "}
      <StepLink plan={plan} step={ends[1]} /> run as one
    </Fact>
  );
}

function StepFacts({ plan, arena, step }: Selection & { step: number }) {
  const { kernels } = plan;
  const show = (tensor: number) => (
    <TensorLink name={plan.tensors.id.at(tensor)} />
  );
  return (
    <dl class="facts">
      <Fact name="Live">
        {exactSize(liveBytesAt(arena.curve, step))} in {arenaLabel(arena)}
      </Fact>
      {isKernel(plan, step) && (
        <>
          <Fact name="Kernel">
            {kernels.op.at(step)} at step {grouped(step)}, on stream{" "}
            {kernels.stream.at(step)}
          </Fact>
          <ProvenanceFacts {...provenanceAt(kernels, step)} />
          <FusedFact plan={plan} step={step} />
          <Listed name="Inputs" items={kernels.inputs.at(step)} show={show} />
          <Listed name="Outputs" items={kernels.outputs.at(step)} show={show} />
          <Listed
            name="Workspaces"
            items={kernels.workspaces.at(step)}
            show={show}
          />
          <NameFact name="Attrs" text={kernels.attrs.at(step)} />
        </>
      )}
    </dl>
  );
}

export function Details(selection: Selection) {
  const { plan, tensor, step, params } = selection;
  const frame = (title: string, clears: string, facts: ComponentChildren) => (
    <Scroller label="Selection" class="details">
      <header>
        <h2 class="name">{title}</h2>
        <a
          class="close"
          href={amended({ [clears]: null })}
          aria-label="Clear the selection"
        >
          ✕
        </a>
      </header>
      {facts}
    </Scroller>
  );
  if (params.tensor !== undefined) {
    const facts =
      tensor < 0 ? (
        "This plan has no such tensor."
      ) : (
        <TensorFacts {...selection} />
      );
    return frame(params.tensor || '""', "tensor", facts);
  }
  if (step === null) return null;
  return frame(
    stepName(plan, step),
    "step",
    <StepFacts {...selection} step={step} />,
  );
}
