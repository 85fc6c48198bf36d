// Why a series failed or changed at a commit, in a few lines. A commit may have hundreds of series
// and the service works for each answer, so only the rows in sight ask.
import type { ComponentChildren } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { queryString, requestJson, type Query } from "../api/client";
import { useLoad } from "../api/load";
import type { ArenaDiff, Diff } from "../api/report";
import type { Run, RunSummary } from "../api/service";
import { counted } from "../shell/format";
import { link } from "../shell/route";
import { When } from "../shell/states";
import { Badge, Delta } from "../shell/widgets";
import { arenaName } from "./arenas";
import { Source } from "./causes";
import { compareHref } from "./run_links";

const MOST_LINES = 3;

// These answers never change. Keeping them also gives Back a page of the same height.
const kept = new Map<string, unknown>();

interface LazyProps<Answer, Kept> {
  path: string;
  query?: Query;
  /** Takes the little that is shown from an answer that may be large. */
  digest: (answer: Answer) => Kept;
  children: (kept: Kept) => ComponentChildren;
}

function InSight<Answer, Kept>({ path, query = {}, digest, children }: LazyProps<Answer, Kept>) {
  const box = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(false);
  useEffect(() => {
    const observer = new IntersectionObserver((seen) => setNear(seen.at(-1)!.isIntersecting), {
      rootMargin: "200px",
    });
    observer.observe(box.current!);
    return () => observer.disconnect();
  }, []);
  const key = path + queryString(query);
  const loaded = useLoad(near && !kept.has(key) ? key : null, async (signal) => {
    kept.set(key, digest(await requestJson<Answer>(path, { query, signal })));
  });
  return (
    <div class="reasons" ref={box}>
      <When loaded={{ ...loaded, value: kept.get(key) as Kept }} what="Finding out why">
        {children}
      </When>
    </div>
  );
}

/** The first findings of the rules that fail a run, numbered as on its page. */
function firstFaults({ report, rules }: Run) {
  const numbered = report.findings.map((finding, at) => ({ finding, number: at + 1 }));
  const faults = numbered.filter(({ finding }) => rules.includes(finding.rule));
  return { listed: faults.slice(0, MOST_LINES), more: faults.length > MOST_LINES };
}

export function Faults({ run }: { run: RunSummary }) {
  return (
    <InSight path={`runs/${run.id}`} digest={firstFaults}>
      {({ listed, more }) => (
        <>
          {listed.map(({ finding, number }) => (
            <p key={number}>
              <a href={link(["runs", run.id], { finding: number })}>{finding.rule}</a>:{" "}
              {finding.message} <Source {...finding} />
            </p>
          ))}
          {more && <a href={link(["runs", run.id], { tab: "findings" })}>All its findings</a>}
        </>
      )}
    </InSight>
  );
}

/** Growth comes before savings. */
function mainChanges({ arenas }: Diff): ArenaDiff[] {
  return arenas
    .filter(({ delta_bytes }) => delta_bytes !== 0)
    .sort(
      (a, b) =>
        Math.max(b.delta_bytes, 0) - Math.max(a.delta_bytes, 0) || a.delta_bytes - b.delta_bytes,
    )
    .slice(0, MOST_LINES)
    .map((arena) => ({ ...arena, causes: arena.causes.slice(0, MOST_LINES) }));
}

function ArenaReasons({ arena, base, run }: { arena: ArenaDiff; base: number; run: number }) {
  const unlisted = arena.cause_count - arena.causes.length;
  return (
    <>
      <p>{arena.sentence}</p>
      <ul>
        {arena.causes.map((cause, index) => (
          <li key={index}>
            <a
              class="name"
              href={link(["compare"], { base, run, old: cause.old?.id, new: cause.new?.id })}
            >
              {cause.tensor}
            </a>{" "}
            <Delta bytes={cause.peak_delta_bytes} /> <Badge tone="plain">{cause.change}</Badge>{" "}
            {cause.detail} <Source {...cause} />
          </li>
        ))}
        {unlisted > 0 && (
          <li>
            <a href={compareHref(base, run, arenaName(arena))}>
              {counted(unlisted, "smaller cause")}
            </a>
          </li>
        )}
      </ul>
    </>
  );
}

export function MainCauses({ base, run }: { base: number; run: number }) {
  return (
    <InSight path={`runs/${run}/diff`} query={{ base }} digest={mainChanges}>
      {(arenas) =>
        arenas.map((arena) => (
          <ArenaReasons key={arenaName(arena)} arena={arena} base={base} run={run} />
        ))
      }
    </InSight>
  );
}
