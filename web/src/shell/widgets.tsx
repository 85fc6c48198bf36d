// Small parts that many views share.
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { grouped, signedSize, size } from "./format";
import { amended, go, useAddressText } from "./route";

export type Tone = "good" | "bad" | "warn" | "plain";

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }) {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Swatch({ colour }: { colour: string }) {
  return <i class="swatch" style={{ background: colour }} />;
}

export function Size({ bytes }: { bytes: number }) {
  return <span title={`${grouped(bytes)} bytes`}>{size(bytes)}</span>;
}

/** A `tolerated` change is neither good nor bad. */
export function Delta({ bytes, tolerated }: { bytes: number; tolerated?: boolean }) {
  const tone = tolerated || bytes === 0 ? "muted" : bytes > 0 ? "bad" : "good";
  return (
    <span class={`delta ${tone}`} title={`${grouped(bytes)} bytes`}>
      {signedSize(bytes)}
    </span>
  );
}

/** A bar that is filled to `part` of `total`. */
export function Share({ part, total }: { part: number; total: number }) {
  return (
    <span class="share">
      <i style={{ width: `${Math.min(100, (100 * part) / (total || 1))}%` }} />
    </span>
  );
}

interface ChoiceProps {
  label: string;
  value: string;
  /** Values, or pairs of a value and its caption. */
  options: readonly (string | readonly [string, string])[];
  onChoose: (value: string) => void;
}

export function Choice({ label, value, options, onChoose }: ChoiceProps) {
  const pairs = options.map((option) => (typeof option === "string" ? [option, option] : option));
  return (
    <label class="field">
      <span>{label}</span>
      <select value={value} onChange={(event) => onChoose(event.currentTarget.value)}>
        {pairs.map(([option, caption]) => (
          <option key={option} value={option}>
            {caption}
          </option>
        ))}
      </select>
    </label>
  );
}

/** A filter on one parameter of the address, which "any" removes. */
export function Filter(props: { label: string; param: string; value?: string; of: string[] }) {
  const { label, param, value = "", of } = props;
  const options = [["", "any"] as const, ...new Set([...of, value].filter(Boolean))];
  const choose = (chosen: string) => go(amended({ [param]: chosen || null }));
  return <Choice label={label} value={value} options={options} onChoose={choose} />;
}

interface SearchProps {
  label: string;
  param: string;
  type?: "date";
  /** `back` says that Shift was held. */
  onEnter?: (text: string, back: boolean) => void;
}

/** Text that lives in the address's `param`. */
export function SearchBox({ label, param, type, onEnter }: SearchProps) {
  const text = useAddressText(param, onEnter);
  return <input type={type ?? "search"} aria-label={label} placeholder={label} {...text} />;
}

export interface Tab {
  id: string;
  name: string;
  href: string;
  count?: number;
  /** Follows the count, where that is not of all that the tab can show. */
  counted?: string;
}

export function Tabs({ label, tabs, current }: { label: string; tabs: Tab[]; current: string }) {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ id, name, href, count, counted = "" }) => (
        <a key={id} href={href} aria-current={id === current ? "page" : undefined}>
          {name} {count ? <span class="count">{`${grouped(count)} ${counted}`.trim()}</span> : null}
        </a>
      ))}
    </nav>
  );
}

/** A box that scrolls sideways or down, which the keyboard must be able to reach. */
export function Scroller(props: { label: string; class?: string; children: ComponentChildren }) {
  return (
    <div class={`scroller ${props.class ?? ""}`} role="group" aria-label={props.label} tabIndex={0}>
      {props.children}
    </div>
  );
}

export function Command({ children }: { children: string }) {
  const [copied, setCopied] = useState(false);
  const copy = () => navigator.clipboard.writeText(children).then(() => setCopied(true));
  return (
    <div class="command">
      <pre>{children}</pre>
      {navigator.clipboard && <button onClick={copy}>{copied ? "Copied" : "Copy"}</button>}
    </div>
  );
}

/** A ref for the chosen row of a list, which scrolls its own Scroller, and not the page, to it. */
export function useReveal<T extends HTMLElement>(key: unknown) {
  const ref = useRef<T>(null);
  useLayoutEffect(() => {
    const scroller = ref.current?.closest(".scroller");
    if (!scroller) return;
    const [row, box] = [ref.current!.getBoundingClientRect(), scroller.getBoundingClientRect()];
    const above = row.top - box.top - 36;
    if (above < 0) scroller.scrollTop += above;
    else if (row.bottom > box.bottom)
      scroller.scrollTop += Math.min(above, row.bottom - box.bottom);
  }, [key]);
  return ref;
}
