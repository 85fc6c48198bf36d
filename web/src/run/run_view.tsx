// One checked plan: the summary, then the map beside its panels. A stored run, a dropped file and
// the offline report all show this.
import type { ComponentChildren } from "preact";
import { useMemo } from "preact/hooks";
import type { Loaded } from "../api/load";
import type { Diff, Report } from "../api/report";
import type { Job, Run } from "../api/service";
import { Causes } from "../history/causes";
import type { Plan } from "../plan/plan";
import { searchTensors } from "../plan/search";
import { amended, wholeNumber } from "../shell/route";
import { When } from "../shell/states";
import { Scroller, Tabs } from "../shell/widgets";
import { Details } from "./details";
import { Downloads, type Origin } from "./downloads";
import { Findings } from "./findings";
import { GraphPanel } from "./graph_panel";
import { MapPane } from "./map_pane";
import { Membuf } from "./membuf";
import { Peak } from "./peak";
import { Planners } from "./planners";
import { countsTensorsOnly } from "./runtime";
import {
  chosenArena,
  chosenFinding,
  searchText,
  tensorHref,
  useArenaKept,
  useTensorNamed,
} from "./selection";
import type { Params, Selection } from "./selection";
import { Summary } from "./summary";
import { KernelTable, TensorTable } from "./tables";

interface Props {
  report: Report;
  plan: Loaded<Plan>;
  params: Params;
  /** Absent offline, where nothing more can be asked for. */
  origin?: Origin;
  run?: Run;
  /** The search for a smaller plan, if there was one. */
  tight?: Job;
  diff?: Diff;
  /** Shown among the planners, if another order of the kernels needs less. */
  reorder?: ComponentChildren;
  /** Shown under the arenas. */
  children?: ComponentChildren;
}

interface Panel {
  name: string;
  count?: number;
  show: () => ComponentChildren;
}

function Workspace(props: { selection: Selection } & Pick<Props, "origin" | "diff" | "reorder">) {
  const { selection, origin, diff, reorder } = props;
  const { plan, params } = selection;
  const { findings, fixed_addresses } = plan.report;
  const hasKernels = plan.kernels.id.length > 0;
  const movable = !fixed_addresses;
  const q = searchText(params);
  const matches = useMemo(() => (q ? searchTensors(plan, q) : null), [plan, q]);

  const panels: (Panel | undefined | false)[] = [
    { name: "Findings", count: findings.length, show: () => <Findings {...selection} /> },
    diff && {
      name: "Change",
      show: () => (
        <Scroller label="Change from the baseline" class="padded">
          <Causes
            diff={diff}
            reports={[plan.report]}
            hrefOf={(cause) => cause.new && tensorHref(cause.new.id)}
          />
        </Scroller>
      ),
    },
    { name: "Peak", show: () => <Peak {...selection} /> },
    hasKernels && { name: "Graph", show: () => <GraphPanel {...selection} /> },
    { name: "Membuf", show: () => <Membuf {...selection} /> },
    { name: "Tensors", show: () => <TensorTable {...selection} matches={matches} /> },
    hasKernels && { name: "Kernels", show: () => <KernelTable {...selection} /> },
    origin &&
      movable && {
        name: "Planners",
        show: () => (
          <Planners
            origin={origin}
            tensorsOnly={countsTensorsOnly(plan.report)}
            reorder={reorder}
          />
        ),
      },
    origin && {
      name: "Downloads",
      show: () => (
        <Downloads origin={origin} movable={movable} hasKernels={plan.kernels.id.length > 0} />
      ),
    },
  ];
  const tabs = panels
    .filter((panel) => !!panel)
    .map((panel) => ({ ...panel, id: panel.name.toLowerCase() }))
    .map((panel) => ({ ...panel, href: amended({ tab: panel.id, sort: null, reads: null }) }));
  const usual = findings.length > 0 ? "findings" : origin?.planner ? "planners" : "peak";
  const tab = tabs.find(({ id }) => id === params.tab) ?? tabs.find(({ id }) => id === usual)!;
  return (
    <div class="workspace">
      <MapPane {...selection} matches={matches} />
      <section class="card panel" aria-label="Details of the plan">
        <Tabs label="Panels" tabs={tabs} current={tab.id} />
        <div class="panel-body" key={tab.id}>
          {tab.show()}
        </div>
        <Details {...selection} step={tab.id === "membuf" ? null : selection.step} />
      </section>
    </div>
  );
}

export function RunView(props: Props) {
  const { report, plan, params, origin, run, tight, diff, reorder, children } = props;
  const finding = plan.value && chosenFinding(plan.value.report, params);
  const tensor = useTensorNamed(plan.value, params.tensor);
  const subject = useTensorNamed(plan.value, finding?.arena ? undefined : finding?.tensors[0]);
  // A selected tensor brings its arena along.
  const home = plan.value?.tensors.arena[tensor >= 0 ? tensor : subject];
  const arena = home ? home - 1 : chosenArena(report, params);
  useArenaKept(report.arenas.length > 1 ? plan.value?.arenas[arena].id : undefined, params);
  const step = wholeNumber(params.step);
  return (
    <>
      <Summary
        report={report}
        arena={arena}
        run={run}
        tight={tight}
        diff={diff}
        planner={origin?.planner}
      >
        {children}
      </Summary>
      <When loaded={plan} what="Loading the memory map">
        {(value) => (
          <Workspace
            selection={{ plan: value, arena: value.arenas[arena], finding, tensor, step, params }}
            origin={origin}
            diff={diff}
            reorder={reorder}
          />
        )}
      </When>
    </>
  );
}
