// The same arena of two plans, on the same scale and under one viewport.
import { useMemo } from "preact/hooks";
import { chosenColouring, colourBoxes, type Colouring } from "../map/colouring";
import { ColourChoice, MapLegend, ZoomButtons } from "../map/controls";
import { faultsIn, highlightTensor } from "../map/marks";
import { MemoryMap, type Spot } from "../map/memory_map";
import type { Scene } from "../map/scene";
import { useViewport } from "../map/use_viewport";
import { around, boundsOf, formatView, type View } from "../map/view";
import type { Arena, Plan } from "../plan/plan";
import { useTensorNamed, type Params } from "../run/selection";
import { amended, go } from "../shell/route";
import { Empty } from "../shell/states";
import { Choice } from "../shell/widgets";
import { arenaName, calledBy, pairArenas, type ArenaKey } from "./arenas";

/** Called as in the newer plan, if it is there. */
interface Pair extends ArenaKey {
  older?: Arena;
  newer?: Arena;
}

function pairsOf(older: Plan, newer: Plan): Pair[] {
  const partners = pairArenas(older.arenas, newer.arenas);
  const kept = new Set(partners);
  const pair = ({ id, name }: Arena, sides: Pick<Pair, "older" | "newer">) => ({
    id,
    name,
    ...sides,
  });
  return [
    ...newer.arenas.map((arena, at) => pair(arena, { older: partners[at], newer: arena })),
    ...older.arenas
      .filter((arena) => !kept.has(arena))
      .map((arena) => pair(arena, { older: arena })),
  ];
}

/** The arena that grew most, else the one that shrank most, else the largest. */
function usualPair(pairs: Pair[]): Pair {
  const bytes = (arena?: Arena) => arena?.size ?? 0;
  const change = ({ older, newer }: Pair) => bytes(newer) - bytes(older);
  const growth = (pair: Pair) => Math.max(change(pair), 0);
  return [...pairs].sort(
    (a, b) => growth(b) - growth(a) || change(a) - change(b) || bytes(b.newer) - bytes(a.newer),
  )[0];
}

function useSide(
  plan: Plan,
  arena: Arena | undefined,
  colouring: Colouring | undefined,
  tensor: number,
  bounds: View,
) {
  return useMemo(() => {
    if (!arena || !colouring) return null;
    const { focus, ...marks } = highlightTensor(plan, arena, tensor, bounds);
    const faults = faultsIn(plan, arena);
    const scene: Scene = {
      plan,
      arena,
      colours: colouring.colours,
      matches: null,
      marks: { ...marks, faults },
    };
    return { scene, focus };
  }, [plan, arena, colouring, tensor, bounds]);
}

export function TwinMaps({ older, newer, params }: { older: Plan; newer: Plan; params: Params }) {
  const [oldTensor, newTensor] = [
    useTensorNamed(older, params.old),
    useTensorNamed(newer, params.new),
  ];
  const pairs = useMemo(() => pairsOf(older, newer), [older, newer]);
  const home = (side: "older" | "newer", plan: Plan, tensor: number) =>
    pairs.find((pair) => pair[side]?.index === plan.tensors.arena[tensor] - 1);
  const pair =
    calledBy(pairs, params.arena) ??
    home("newer", newer, newTensor) ??
    home("older", older, oldTensor) ??
    usualPair(pairs);
  const { older: oldArena, newer: newArena } = pair;
  const by = chosenColouring(newer, params.colour);

  const { bounds, oldColours, newColours } = useMemo(() => {
    const newColours = newArena && colourBoxes(newer, newArena, by);
    const oldColours = oldArena && colourBoxes(older, oldArena, by, newColours?.legend);
    const present = [oldArena, newArena].filter((arena) => arena !== undefined);
    return { bounds: present.map(boundsOf).reduce(around), oldColours, newColours };
  }, [older, newer, oldArena, newArena, by]);
  const sides = [
    useSide(older, oldArena, oldColours, oldTensor, bounds),
    useSide(newer, newArena, newColours, newTensor, bounds),
  ];
  const foci = sides.flatMap((side) => side?.focus ?? []);
  const viewport = useViewport(bounds, params.view, foci.length > 0 ? foci.reduce(around) : null);

  const pick = ({ plan, arena }: Scene, { box }: Spot) => {
    const name = box < 0 ? null : plan.tensors.id.at(arena.boxes.tensor[box]);
    go(amended({ old: name, new: name, arena: arenaName(pair), view: formatView(viewport.view) }));
  };
  const chooseArena = (arena: string) => go(amended({ arena, view: null, old: null, new: null }));
  return (
    <section class="card" aria-label="Memory maps">
      <div class="toolbar">
        <Choice
          label="Arena"
          value={arenaName(pair)}
          options={pairs.map(arenaName)}
          onChoose={chooseArena}
        />
        <span class="spring" />
        <ColourChoice by={by} />
        <ZoomButtons viewport={viewport} />
      </div>
      <div class="twins">
        {sides.map((side, index) => (
          <figure key={index}>
            <figcaption>{index === 0 ? "Old" : "New"}</figcaption>
            {side ? (
              <MemoryMap
                scene={side.scene}
                viewport={viewport}
                onPick={(spot) => pick(side.scene, spot)}
              />
            ) : (
              <Empty>This plan has no such arena.</Empty>
            )}
          </figure>
        ))}
      </div>
      <MapLegend
        legend={(newColours ?? oldColours)!.legend}
        faults={sides.some((side) => side && side.scene.marks.faults.length > 0)}
      />
    </section>
  );
}
