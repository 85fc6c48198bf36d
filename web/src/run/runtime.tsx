// The arena that firmware must allocate, which a plan's tensors alone understate.
import type { Report, Runtime } from "../api/report";
import { grouped, size } from "../shell/format";
import { Size } from "../shell/widgets";

/** Whether the first arena's `size` leaves out kernel scratch and the runtime's records. */
export const countsTensorsOnly = ({ runtime, arenas }: Report) =>
  runtime !== undefined && arenas.length > 0 && arenas[0].size < runtime.arena_bytes;

export function RuntimeArena({ report, runtime }: { report: Report; runtime: Runtime }) {
  const { target, version, head_bytes, tail_bytes, arena_bytes, complete } = runtime;
  return (
    <div class="runtime" role="group" aria-label="The runtime's arena">
      <div>
        Arena to allocate:{" "}
        <strong>
          {complete === false && "at least "}
          {grouped(arena_bytes)} bytes
        </strong>{" "}
        {arena_bytes >= 1024 && `(${size(arena_bytes)}) `}for <span class="name">{target}</span>
        {version && <small> {version}</small>}
      </div>
      <div class="muted">
        <Size bytes={head_bytes} /> of tensors and kernel scratch, <Size bytes={tail_bytes} /> of
        the runtime's records.
        {countsTensorsOnly(report) && (
          <>
            {" "}
            The size of <span class="name">{report.arenas[0].id}</span> counts tensors only
            <span class="wide-only">
              ; <i class="swatch overhead" /> is the rest
            </span>
            .
          </>
        )}
        {complete === false && <span class="warn"> Some kernels' needs are unknown.</span>}
      </div>
    </div>
  );
}
