// The controls and the legend that stand around a map.
import { shortened } from "../shell/format";
import { amended, go } from "../shell/route";
import { Choice, Swatch } from "../shell/widgets";
import { COLOUR_BY, MATCH, type ColourBy, type Legend } from "./colouring";
import type { Viewport } from "./view";

export function ZoomButtons({ viewport }: { viewport: Viewport }) {
  return (
    <span class="joined">
      <button aria-label="Zoom in" title="Zoom in (+)" onClick={() => viewport.zoom(2, 2)}>
        +
      </button>
      <button aria-label="Zoom out" title="Zoom out (-)" onClick={() => viewport.zoom(0.5, 0.5)}>
        −
      </button>
      <button title="Show everything (0)" onClick={() => viewport.show(viewport.bounds)}>
        Fit
      </button>
    </span>
  );
}

export function ColourChoice({ by }: { by: ColourBy }) {
  const choose = (colour: string) => go(amended({ colour }));
  return <Choice label="Colour by" value={by} options={COLOUR_BY} onChoose={choose} />;
}

export function MapLegend(props: { legend: Legend[]; faults: boolean; matches?: boolean }) {
  const { legend, faults, matches } = props;
  return (
    <div class="legend">
      {legend.map(({ name, colour }) => (
        <span key={colour} title={name}>
          <Swatch colour={colour} /> {shortened(name, 26)}
        </span>
      ))}
      {matches && (
        <span>
          <Swatch colour={MATCH} /> small match
        </span>
      )}
      {faults && (
        <span>
          <i class="swatch hatched" /> error
        </span>
      )}
      <span class="hint">
        Scroll to zoom (Shift: steps, Alt: addresses), drag to pan, click to select
      </span>
    </div>
  );
}
