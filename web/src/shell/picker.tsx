// A choice among more things than a menu can hold. The service does the searching, and the list
// says when it has left some out.
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { useLoad } from "../api/load";
import { useReveal } from "./widgets";

const BATCH = 20;
/** The service gives no more at once. */
const MOST = 1000;

export interface Option {
  value: string;
  caption: string;
}

export interface Found {
  options: Option[];
  more: boolean;
}

export type Find = (text: string, limit: number, signal: AbortSignal) => Promise<Found>;

export interface PickerProps {
  label: string;
  /** The caption of what is chosen. */
  value?: string;
  placeholder?: string;
  /** The caption of choosing nothing, whose value is "". */
  none?: string;
  find: Find;
  onChoose: (value: string) => void;
}

interface Search {
  /** Absent while the box still shows what is chosen. */
  typed?: string;
}

interface Row {
  caption: string;
  take: () => void;
  class?: string;
}

/** The rows of the open list, and what to say below them. */
function useRows(
  search: Search | null,
  { find, none }: PickerProps,
  choose: (value: string) => void,
) {
  const limit = useRef(BATCH);
  if (!search) limit.current = BATCH;
  const text = search?.typed?.trim() ?? "";
  const {
    value: found,
    error,
    reload,
  } = useLoad(search, (signal) => find(text, limit.current, signal));
  if (!found) return { rows: null, remark: error?.message ?? "Searching…" };
  const options = none && !text ? [{ value: "", caption: none }, ...found.options] : found.options;
  const rows = options.map(({ value, caption }): Row => ({ caption, take: () => choose(value) }));
  if (found.more && found.options.length < MOST) {
    const take = () => {
      limit.current = Math.min(4 * limit.current, MOST);
      reload();
    };
    rows.push({ caption: "Show more", take, class: "more" });
  }
  const remark = found.more
    ? "There are more: type to search."
    : rows.length
      ? ""
      : "Nothing matches.";
  return { rows, remark };
}

export function Picker(props: PickerProps) {
  const { label, value = "", placeholder = props.none, onChoose } = props;
  const id = useId();
  const [search, setSearch] = useState<Search | null>(null);
  const [active, setActive] = useState(-1);
  const [entered, setEntered] = useState(false);
  const activeRow = useReveal<HTMLLIElement>(active);
  const restart = (next: Search | null) => {
    setSearch(next);
    setActive(next?.typed === undefined ? -1 : 0);
    setEntered(false);
  };
  const { rows, remark } = useRows(search, props, (chosen) => {
    restart(null);
    onChoose(chosen);
  });
  // Enter may come before the answer, and means the answer to what has been typed.
  useEffect(() => {
    if (!entered || !rows) return;
    setEntered(false);
    rows[active]?.take();
  }, [entered, rows, active]);
  const move = (by: number) =>
    search ? setActive(Math.max(0, Math.min(active + by, (rows?.length ?? 0) - 1))) : restart({});
  const keys: Partial<Record<string, () => void>> = {
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    ...(search && { Enter: () => setEntered(true), Escape: () => restart(null) }),
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (!keys[event.key] || event.isComposing) return;
    event.preventDefault();
    keys[event.key]!();
  };
  return (
    <div class="field picker">
      <label for={id}>{label}</label>
      <div>
        <input
          id={id}
          role="combobox"
          autocomplete="off"
          spellcheck={false}
          aria-autocomplete="list"
          aria-expanded={search !== null}
          aria-controls={`${id}-list`}
          aria-activedescendant={rows?.[active] && `${id}-${active}`}
          placeholder={placeholder}
          title={value}
          value={search?.typed ?? value}
          onClick={(event) => search || (event.currentTarget.select(), restart({}))}
          onInput={(event) => restart({ typed: event.currentTarget.value })}
          onKeyDown={onKeyDown}
          onBlur={() => restart(null)}
        />
        {search && (
          <div class="popup" onMouseDown={(event) => event.preventDefault()}>
            <ul
              id={`${id}-list`}
              class="scroller"
              role="listbox"
              aria-label={`${label}: choices`}
              tabIndex={-1}
            >
              {rows?.map((row, index) => (
                <li
                  key={index}
                  id={`${id}-${index}`}
                  ref={index === active ? activeRow : null}
                  role="option"
                  class={row.class}
                  aria-selected={index === active}
                  onClick={row.take}
                >
                  {row.caption}
                </li>
              ))}
            </ul>
            <small role="status">{remark}</small>
          </div>
        )}
      </div>
    </div>
  );
}
