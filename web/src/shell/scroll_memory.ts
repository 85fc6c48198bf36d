// Back and Forward return to where the page was scrolled. The browser cannot do that for us: it
// tries at once, when the view is still loading and too short.
import { useLayoutEffect, useRef } from "preact/hooks";

const USER_EVENTS = ["wheel", "pointerdown", "keydown"];

/** By entry of the browser's history. */
const positions = new Map<number, number>();

/** Names the present entry, which the browser does not. */
function presentEntry(): number {
  if (!history.state?.entry) history.replaceState({ ...history.state, entry: Math.random() }, "");
  return history.state.entry;
}

/** Scrolls to `top` as the page grows, until it is there or the user takes over. */
function pursue(top: number): AbortController {
  const pursuit = new AbortController();
  const { signal } = pursuit;
  const observer = new ResizeObserver(() => {
    scrollTo(0, top);
    if (Math.abs(scrollY - top) < 1) pursuit.abort();
  });
  observer.observe(document.body);
  signal.addEventListener("abort", () => observer.disconnect());
  for (const type of USER_EVENTS) addEventListener(type, () => pursuit.abort(), { signal });
  return pursuit;
}

/** For the root component. A `place` that is reached by a link starts at the top. */
export function useScrollMemory(place: string) {
  const shown = useRef<{ place: string; entry?: number; pursuit?: AbortController }>({ place });
  useLayoutEffect(() => {
    const entry = presentEntry();
    const before = shown.current;
    if (entry === before.entry) return;
    before.pursuit?.abort();
    const top = positions.get(entry);
    if (top === undefined && place !== before.place) scrollTo(0, 0);
    positions.set(entry, top ?? scrollY);
    shown.current = { place, entry, pursuit: top === undefined ? undefined : pursue(top) };
  });
  useLayoutEffect(() => {
    history.scrollRestoration = "manual";
    const note = () => {
      const { entry, pursuit } = shown.current;
      if (!pursuit || pursuit.signal.aborted) positions.set(entry!, scrollY);
    };
    addEventListener("scroll", note);
    return () => removeEventListener("scroll", note);
  }, []);
}
