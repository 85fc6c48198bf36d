// Every project with its series; or, on an empty service, the commands that fill it.
import { projectPath, serviceUrl } from "../api/client";
import { useJson, usePolling } from "../api/load";
import type { Project, Series } from "../api/service";
import { counted } from "../shell/format";
import { link, useTitle } from "../shell/route";
import { isSignedOut, useSession } from "../shell/session";
import { SignIn } from "../shell/sign_in";
import { Empty, When } from "../shell/states";
import { Badge, Command } from "../shell/widgets";
import { openRegressionsHref } from "./run_links";
import { SeriesTable } from "./series_table";

const PROJECTS_PREVIEWED = 12;
const SERIES_PREVIEWED = 8;

const SAMPLE =
  '{"version":1,"graph":{"tensors":[{"id":"a","size":64},{"id":"b","size":64}],\n' +
  '  "kernels":[{"id":"k1","outputs":["a"]},{"id":"k2","inputs":["a"],"outputs":["b"]}],"outputs":["b"]},\n' +
  '  "plan":{"placements":[{"tensor":"a","offset":0},{"tensor":"b","offset":64}]}}';

function Welcome({ onFilled }: { onFilled: () => void }) {
  usePolling<{ projects: Project[] }>(
    "projects",
    ({ projects }) => projects.length > 0 && onFilled(),
  );
  const { token } = useSession().service;
  const project = token && token.project !== "*" ? token.project : "demo";
  const header = token ? ' -H "Authorization: Bearer $MEMREUSE_TOKEN"' : "";
  const url = `${serviceUrl()}/api/v1/${projectPath(project)}/runs`;
  return (
    <div class="card welcome">
      <h2>No runs yet</h2>
      {token && <p>Put a token that may write in MEMREUSE_TOKEN.</p>}
      <p>Store a first one. This needs no file:</p>
      <Command>{`curl${header} '${url}' --data-binary '${SAMPLE}'`}</Command>
      <p>From CI, with the branch, commit and ancestors taken from git:</p>
      <Command>{`memreuse submit plan.json --server ${serviceUrl()} --project ${project}`}</Command>
      <p>
        Or <a href="#/check">check a file</a> without storing it.
      </p>
    </div>
  );
}

export function ProjectBadges({ project }: { project: Project }) {
  return (
    <>
      {project.example && <Badge tone="plain">example</Badge>}
      {project.public && <Badge tone="plain">public</Badge>}
    </>
  );
}

/** Stands in for a project's lists until its first run has come. */
export function NoRuns({ project, onFilled }: { project: string; onFilled: () => void }) {
  usePolling<Project>(projectPath(project), ({ run_count }) => run_count > 0 && onFilled());
  return <Empty>This project has no runs.</Empty>;
}

/** A project's worst series, so that no trouble hides behind those that are left out. */
function Preview({ project: { name, default_branch, series_count } }: { project: Project }) {
  const query = { sort: "trouble", limit: SERIES_PREVIEWED };
  const loaded = useJson<{ series: Series[] }>(`${projectPath(name)}/series`, query);
  return (
    <When loaded={loaded} what="Loading the series">
      {({ series }) => (
        <>
          <SeriesTable project={name} series={series} branch={default_branch} />
          {series_count > series.length && (
            <p class="padded rest">
              <a href={link(["projects", name])}>
                {counted(series_count - series.length, "more series", "more series")}
              </a>
              {series.at(-1)?.trouble.length === 0 && ", none in trouble"}
            </p>
          )}
        </>
      )}
    </When>
  );
}

function ProjectCard(props: { project: Project; preview: boolean; onFilled: () => void }) {
  const { project, preview, onFilled } = props;
  const { name, open_regressions: open, default_branch: branch } = project;
  return (
    <section class="card project" aria-label={name}>
      <div class="toolbar">
        <h2>
          <a href={link(["projects", name])}>{name}</a>
        </h2>
        <ProjectBadges project={project} />
        <span class="muted">{project.description}</span>
        <span class="spring" />
        {open > 0 && (
          <a class="bad" href={openRegressionsHref(name, { branch })}>
            {counted(open, "open regression")}
          </a>
        )}
        <a href={link(["projects", name])}>{counted(project.series_count, "series", "series")}</a>
        <a href={link(["projects", name, "runs"])}>{counted(project.run_count, "run")}</a>
      </div>
      {preview &&
        (project.run_count > 0 ? (
          <Preview project={project} />
        ) : (
          <NoRuns project={name} onFilled={onFilled} />
        ))}
    </section>
  );
}

export function HomePage() {
  useTitle("Projects");
  const signedOut = isSignedOut(useSession().service);
  const loaded = useJson<{ projects: Project[] }>("projects");
  const vacant = signedOut ? (
    <SignIn why="No project here is public." />
  ) : (
    <Welcome onFilled={loaded.reload} />
  );
  return (
    <div class="narrow">
      <div class="heading">
        <h1>Projects</h1>
        {signedOut && loaded.value && (
          <span class="muted">Only the public ones, until you sign in</span>
        )}
      </div>
      <When loaded={loaded} what="Loading the projects">
        {({ projects }) =>
          projects.length === 0
            ? vacant
            : projects.map((project, index) => (
                <ProjectCard
                  key={project.name}
                  project={project}
                  preview={index < PROJECTS_PREVIEWED}
                  onFilled={loaded.reload}
                />
              ))
        }
      </When>
    </div>
  );
}
