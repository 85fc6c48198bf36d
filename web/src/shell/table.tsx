// A table that never hides a column to the right of its Scroller.
//
// How wide a table is depends on the user's fonts and on the names in it, so no breakpoint can tell
// when it stops fitting. It is measured instead, and takes the first of LAYOUTS that fits.
import type { ComponentChildren } from "preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";

/** Cells on one line; cells wrapped between words; each row a block of cells. See tables.css. */
const LAYOUTS = ["plain", "wrapped", "stacked"];

function fit(table: HTMLTableElement) {
  const box = table.parentElement!;
  const { scrollTop } = box;
  for (const layout of LAYOUTS) {
    if (table.dataset.layout !== layout) table.dataset.layout = layout;
    if (box.scrollWidth <= box.clientWidth) break;
  }
  // A shorter layout that was tried on the way may have scrolled the box.
  if (box.scrollTop !== scrollTop) box.scrollTop = scrollTop;
}

/** Must be a child of a Scroller. A cell's `data-label` stands in for its heading when stacked. */
export function Table(props: { class?: string; label?: string; children: ComponentChildren }) {
  const ref = useRef<HTMLTableElement>(null);
  useLayoutEffect(() => fit(ref.current!));
  useEffect(() => {
    const table = ref.current!;
    let frame = 0;
    // An observer may not resize what it observes, so the work waits for the next frame.
    const observer = new ResizeObserver(() => {
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => table.isConnected && fit(table));
    });
    observer.observe(table);
    observer.observe(table.parentElement!);
    return () => observer.disconnect();
  }, []);
  return (
    <table ref={ref} class={props.class} aria-label={props.label}>
      {props.children}
    </table>
  );
}
