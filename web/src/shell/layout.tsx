import type { ComponentChildren } from "preact";
import { useErrorBoundary, useLayoutEffect, useRef } from "preact/hooks";
import { useScrollMemory } from "./scroll_memory";
import { Failure } from "./states";
import { toggleTheme } from "./theme";

function Guarded({ children }: { children: ComponentChildren }) {
  const [error, retry] = useErrorBoundary((caught) => console.error(caught));
  if (!error) return <>{children}</>;
  return <Failure error={new Error(`This view could not be shown: ${error}`)} retry={retry} />;
}

interface Props {
  /** Names the view. A new one starts at the top, with the keyboard's focus in it. */
  place: string;
  links?: ComponentChildren;
  account?: ComponentChildren;
  children: ComponentChildren;
}

export function Layout({ place, links, account, children }: Props) {
  const main = useRef<HTMLElement>(null);
  const shown = useRef(place);
  useLayoutEffect(() => {
    if (shown.current === place) return;
    shown.current = place;
    if (!main.current!.contains(document.activeElement)) {
      main.current!.focus({ preventScroll: true });
    }
  }, [place]);
  useScrollMemory(place);
  return (
    <>
      <header class="top">
        <a class="brand" href="#/">
          <svg viewBox="0 0 16 16" aria-hidden="true">
            <path fill="#0072b2" d="M0 11h9v5H0z" />
            <path fill="#e69f00" d="M4 5h12v5H4z" />
            <path fill="#009e73" d="M10 11h6v5h-6z" />
            <path fill="#56b4e9" d="M7 0h6v4H7z" />
          </svg>
          memreuse
        </a>
        {links}
        <span class="account">
          {account}
          <button class="quiet" aria-label="Switch between light and dark" onClick={toggleTheme}>
            <svg viewBox="0 0 16 16" aria-hidden="true">
              <circle cx="8" cy="8" r="6.5" fill="none" stroke="currentColor" />
              <path d="M8 1.5a6.5 6.5 0 0 1 0 13z" fill="currentColor" />
            </svg>
          </button>
        </span>
      </header>
      <main ref={main} tabIndex={-1}>
        <Guarded key={place}>{children}</Guarded>
      </main>
    </>
  );
}
