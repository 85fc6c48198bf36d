// The map of the selected arena, with its controls, following the selection.
import { useMemo } from "preact/hooks";
import { chosenColouring, colourBoxes, storagesOf } from "../map/colouring";
import { ColourChoice, MapLegend, ZoomButtons } from "../map/controls";
import { faultsIn, highlightFinding, highlightTensor } from "../map/marks";
import { MemoryMap, type Spot } from "../map/memory_map";
import type { Scene } from "../map/scene";
import { useViewport } from "../map/use_viewport";
import { boundsOf, formatView, type View } from "../map/view";
import { arenaLabel, grouped } from "../shell/format";
import { amended, go } from "../shell/route";
import { Choice } from "../shell/widgets";
import { MapSearch } from "./map_search";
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

export function MapPane({ matches, ...selection }: Selection & { matches: Uint8Array | null }) {
  const { plan, arena, params } = selection;
  const by = chosenColouring(plan, params.colour);
  const bounds = useMemo(() => boundsOf(arena), [arena]);
  const { colours, legend } = useMemo(() => colourBoxes(plan, arena, by), [plan, arena, by]);
  const storages = useMemo(() => matches && storagesOf(plan, matches), [plan, matches]);
  const marks = useMarks(selection, bounds);
  const viewport = useViewport(bounds, params.view, marks.focus);
  const scene = useMemo(
    (): Scene => ({ plan, arena, colours, matches: storages, marks }),
    [plan, arena, colours, storages, marks],
  );

  const pick = (spot: Spot) => {
    const stay = { arena: arena.id, view: formatView(viewport.view) };
    if (spot.box >= 0) {
      // A panel that the user has chosen stays open.
      const tab = params.tab ?? (plan.kernels.id.length > 0 ? "graph" : null);
      go(amended({ ...stay, tab, tensor: plan.tensors.id.at(arena.boxes.tensor[spot.box]) }));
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
            options={plan.arenas.map((each) => [each.id, arenaLabel(each)] as const)}
            onChoose={(id) => go(arenaHref(id))}
          />
        )}
        <MapSearch {...selection} matches={matches} />
        <span class="spring" />
        <ColourChoice by={by} />
        <ZoomButtons viewport={viewport} />
      </div>
      <MemoryMap scene={scene} viewport={viewport} onPick={pick} />
      <MapLegend legend={legend} faults={marks.faults.length > 0} matches={matches !== null} />
    </section>
  );
}
