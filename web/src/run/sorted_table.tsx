// A table of any length, sorted as the address's `sort` says: "size", or "-size" for falling.
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import { amended } from "../shell/route";
import { Empty } from "../shell/states";
import { Table } from "../shell/table";
import { Scroller, useReveal } from "../shell/widgets";
import { usePager } from "./pager";

export interface Column {
  name: string;
  class?: "number" | "wraps" | "words";
  show: (row: number) => ComponentChildren;
  compare: (a: number, b: number) => number;
}

export const byValue = (value: (row: number) => number) => (a: number, b: number) =>
  value(a) - value(b);

interface Props {
  label: string;
  /** Its identity stands for the rows: they are sorted again when it changes. */
  data: unknown;
  count: number;
  /** If set, only the rows that are 1 here are shown. */
  matches?: Uint8Array | null;
  columns: Column[];
  sort?: string;
  /** -1 for none. */
  chosen: number;
}

export function SortedTable({ label, data, count, matches, columns, sort, chosen }: Props) {
  const keyOf = (column: Column) => column.name.toLowerCase().replaceAll(" ", "-");
  const falling = sort?.startsWith("-");
  const sorter = columns.find((column) => keyOf(column) === sort?.replace(/^-/, ""));
  const rows = useMemo(() => {
    const all = new Uint32Array(count);
    let kept = 0;
    for (let row = 0; row < count; row++) if (!matches || matches[row]) all[kept++] = row;
    const shown = all.subarray(0, kept);
    if (!sorter) return shown;
    return shown.sort(falling ? (a, b) => sorter.compare(b, a) : sorter.compare);
    // eslint-disable-next-line react-hooks/exhaustive-deps -- columns are made anew at each render
  }, [data, count, matches, sort]);
  const { first, end, pager } = usePager(rows.length, rows.indexOf(chosen), rows);
  const ref = useReveal<HTMLTableRowElement>(chosen);

  const heading = (column: Column) => {
    const fallsNext = column === sorter ? !falling : column.class === "number";
    const order = column !== sorter ? undefined : falling ? "descending" : "ascending";
    return (
      <th key={column.name} class={column.class} aria-sort={order}>
        <a href={amended({ sort: (fallsNext ? "-" : "") + keyOf(column) })}>{column.name}</a>
      </th>
    );
  };
  return (
    <>
      <Scroller label={label} key={first}>
        <Table class="sorted">
          <thead>
            <tr>{columns.map(heading)}</tr>
          </thead>
          <tbody>
            {[...rows.subarray(first, end)].map((row) => (
              <tr
                key={row}
                ref={row === chosen ? ref : null}
                class={row === chosen ? "current" : ""}
              >
                {columns.map((column) => (
                  <td key={column.name} class={column.class} data-label={column.name}>
                    {column.show(row)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </Table>
        {rows.length === 0 && <Empty>{matches ? "Nothing matches the search." : "Nothing."}</Empty>}
      </Scroller>
      {pager}
    </>
  );
}
