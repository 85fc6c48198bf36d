// One project: its series, runs, regressions and settings.
import { projectPath } from "../api/client";
import { useJson } from "../api/load";
import type { Project } from "../api/service";
import type { Params } from "../run/selection";
import { link, useTitle } from "../shell/route";
import { When } from "../shell/states";
import { Tabs, type Tab } from "../shell/widgets";
import { NoRuns, ProjectBadges } from "./home_page";
import { RegressionList, RunList, SeriesList } from "./project_lists";
import { openRegressionsHref } from "./run_links";
import { Settings, UnknownSeries } from "./settings";

function tabsOf(project: Project): Tab[] {
  const { name, open_regressions: open, default_branch: branch } = project;
  const tab = (title: string, count?: number) => {
    const id = title.toLowerCase();
    return { id, name: title, count, href: link(["projects", name, id]) };
  };
  const counted = open > 0 && { counted: "open", href: openRegressionsHref(name, { branch }) };
  return [
    tab("Series", project.series_count),
    tab("Runs", project.run_count),
    { ...tab("Regressions", open), ...counted },
    tab("Settings"),
  ];
}

function Panel(props: { tab: string; project: Project; params: Params; onChange: () => void }) {
  const { tab, project, onChange } = props;
  if (tab === "settings") return <Settings {...props} />;
  if (project.run_count === 0) return <NoRuns project={project.name} onFilled={onChange} />;
  if (tab === "runs") return <RunList {...props} />;
  return tab === "regressions" ? <RegressionList {...props} /> : <SeriesList {...props} />;
}

export function ProjectPage({ name, tab, params }: { name: string; tab: string; params: Params }) {
  useTitle(name);
  const loaded = useJson<Project>(projectPath(name));
  return (
    <When loaded={loaded} what="Loading the project">
      {(project) => (
        <div class="narrow">
          <div class="heading">
            <h1>{name}</h1>
            <ProjectBadges project={project} />
            <span class="muted">{project.description}</span>
          </div>
          <UnknownSeries project={project} />
          <div class="card">
            <Tabs label="Lists" current={tab} tabs={tabsOf(project)} />
            <Panel tab={tab} project={project} params={params} onChange={loaded.reload} />
          </div>
        </div>
      )}
    </When>
  );
}
