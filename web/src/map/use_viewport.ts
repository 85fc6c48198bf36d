import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { amended, go } from "../shell/route";
import { formatView, parseView, Viewport, type View } from "./view";

const SETTLE_MS = 200;

/**
 * A viewport that shows the address's `view`, else `focus`, else everything, and that writes the
 * user's zooming back into the address once it has settled.
 */
export function useViewport(bounds: View, param: string | undefined, focus: View | null): Viewport {
  const viewport = useMemo(() => new Viewport(bounds), [bounds]);
  const wanted = param ?? (focus ? formatView(focus) : undefined);
  const written = useRef<{ viewport: Viewport; view: string }>();
  const timer = useRef<number>();
  useLayoutEffect(() => {
    // By the time that its own entry comes back from the address, the user may have moved on.
    if (written.current?.viewport === viewport && written.current.view === wanted) return;
    written.current = undefined;
    clearTimeout(timer.current);
    viewport.show(parseView(wanted) ?? viewport.bounds, false);
  }, [viewport, wanted]);
  useLayoutEffect(() => {
    const write = () => {
      written.current = { viewport, view: formatView(viewport.view) };
      go(amended({ view: written.current.view }), true);
    };
    const unsubscribe = viewport.subscribe((byUser) => {
      if (!byUser) return;
      clearTimeout(timer.current);
      timer.current = setTimeout(write, SETTLE_MS);
    });
    return () => {
      clearTimeout(timer.current);
      unsubscribe();
    };
  }, [viewport]);
  return viewport;
}
