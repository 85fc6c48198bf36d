// The search box over the map: how much it finds and where, and Enter to go from hit to hit.
import { useMemo, useRef } from "preact/hooks";
import { rankedHits, searchKernels } from "../plan/search";
import { counted, grouped } from "../shell/format";
import { amended, go } from "../shell/route";
import { SearchBox } from "../shell/widgets";
import { stepHref, tensorHref, type Selection } from "./selection";

function Count({ plan, arena, matches }: Selection & { matches: Uint8Array }) {
  const { all, here } = useMemo(() => {
    const count = { all: 0, here: 0 };
    for (let tensor = 0; tensor < matches.length; tensor++) {
      count.all += matches[tensor];
      if (plan.tensors.arena[tensor] === arena.index + 1) count.here += matches[tensor];
    }
    return count;
  }, [plan, arena, matches]);
  return (
    <span role="status">
      <a href={amended({ tab: "tensors", sort: null })}>{counted(all, "tensor")}</a>
      {here < all && <span class="muted">, {here > 0 ? grouped(here) : "none"} in this arena</span>}
    </span>
  );
}

export function MapSearch({ matches, ...selection }: Selection & { matches: Uint8Array | null }) {
  const { plan, arena } = selection;
  // The hits keep their order while Enter goes through them, though the arena shown may change.
  const tour = useRef<{ tensors: unknown; text: string; hits: number[]; at: number }>();
  const advance = (text: string, back: boolean) => {
    if (text === "") return;
    const { tensors } = plan;
    if (tour.current?.text === text && tour.current.tensors === tensors) {
      tour.current.at += back ? -1 : 1;
    } else {
      tour.current = { tensors, text, hits: rankedHits(plan, text, arena.index), at: 0 };
    }
    const { hits, at } = tour.current;
    if (hits.length > 0) return go(tensorHref(tensors.id.at(hits.at(at % hits.length)!)));
    // A kernel that makes no tensor.
    const step = searchKernels(plan, text).indexOf(1);
    if (step >= 0) go(stepHref(step));
  };
  return (
    <>
      <SearchBox label="Search tensors, kernels, ops" param="q" onEnter={advance} />
      {matches && <Count {...selection} matches={matches} />}
    </>
  );
}
