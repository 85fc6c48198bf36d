// The map of the selected arena, with its controls, following the selection.
import { useEffect, useMemo } from "preact/hooks";
import { chosenColouring, colourBoxes, storagesOf } from "../map/colouring";
import { ColourChoice, MapLegend, ZoomButtons } from "../map/controls";
import { faultsIn, highlightFinding, highlightTensor } from "../map/marks";
import { MemoryMap, type Spot } from "../map/memory_map";
import type { Scene } from "../map/scene";
import { useViewport } from "../map/use_viewport";
import { boundsOf, formatView, span, type View, type Viewport } from "../map/view";
import { counted, grouped } from "../shell/format";
import { amended, go } from "../shell/route";
import { Choice, SearchBox } from "../shell/widgets";
import { arenaHref, NOTHING, type Selection } from "./selection";

function useMarks({ plan, arena, finding, tensor, step }: Selection, bounds: View) {
  const faults = useMemo(() => faultsIn(plan, arena), [plan, arena]);
  return useMemo(() => {
    const ofFinding = finding && highlightFinding(plan, arena, finding);
    const ofTensor = highlightTensor(plan, arena, tensor, bounds);
    const ofStep = step === null ? [] : [{ step, label: `step ${grouped(step)}` }];
    return {
      faults,
      outlines: [...(ofFinding?.outlines ?? []), ...ofTensor.outlines],
      steps: [...(ofFinding?.steps ?? []), ...ofStep],
      focus: ofTensor.focus ?? ofFinding?.focus ?? null,
    };
  }, [plan, arena, finding, tensor, step, bounds, faults]);
}

function useKeptInView(viewport: Viewport, step: number | null) {
  useEffect(() => {
    const { x, y } = viewport.view;
    if (step === null || (x[0] < step + 1 && step < x[1]) || viewport.whole) return;
    viewport.show({ x: [step - span(x) / 2, step + span(x) / 2], y });
  }, [viewport, step]);
}

export function MapPane({ matches, ...selection }: Selection & { matches: Uint8Array | null }) {
  const { plan, arena, step, params } = selection;
  const by = chosenColouring(plan, params.colour);
  const bounds = useMemo(() => boundsOf(arena), [arena]);
  const { colours, legend } = useMemo(() => colourBoxes(plan, arena, by), [plan, arena, by]);
  const storages = useMemo(() => matches && storagesOf(plan, matches), [plan, matches]);
  const matchCount = useMemo(() => matches?.reduce((sum, match) => sum + match, 0), [matches]);
  const marks = useMarks(selection, bounds);
  const viewport = useViewport(bounds, params.view, marks.focus);
  useKeptInView(viewport, step);
  const scene = useMemo(
    (): Scene => ({ plan, arena, colours, matches: storages, marks }),
    [plan, arena, colours, storages, marks],
  );

  const pick = (spot: Spot) => {
    const stay = { arena: arena.id, view: formatView(viewport.view) };
    if (spot.box >= 0) {
      go(amended({ ...stay, tensor: plan.tensors.id.at(arena.boxes.tensor[spot.box]) }));
    } else {
      go(amended({ ...NOTHING, ...stay, step: spot.onCurve ? spot.step : null }));
    }
  };
  return (
    <section class="card map-pane" aria-label="Memory map">
      <div class="toolbar">
        {plan.arenas.length > 1 && (
          <Choice
            label="Arena"
            value={arena.id}
            options={plan.arenas.map(({ id }) => id)}
            onChoose={(id) => go(arenaHref(id))}
          />
        )}
        <SearchBox label="Search tensors, kernels, ops" param="q" />
        {matchCount !== undefined && (
          <a href={amended({ tab: "tensors", sort: null })}>{counted(matchCount, "tensor")}</a>
        )}
        <span class="spring" />
        <ColourChoice by={by} />
        <ZoomButtons viewport={viewport} />
      </div>
      <MemoryMap scene={scene} viewport={viewport} onPick={pick} />
      <MapLegend legend={legend} faults={marks.faults.length > 0} />
    </section>
  );
}
