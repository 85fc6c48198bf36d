// Every project with its series; or, on an empty service, the commands that fill it.
import { projectPath, serviceUrl } from "../api/client";
import { useJson } from "../api/load";
import type { Project, Series } from "../api/service";
import { counted } from "../shell/format";
import { link, useTitle } from "../shell/route";
import { isSignedOut, useSession } from "../shell/session";
import { SignIn } from "../shell/sign_in";
import { When } from "../shell/states";
import { Badge, Command } from "../shell/widgets";
import { SeriesTable } from "./series_table";

const PROJECTS_PREVIEWED = 12;
const SERIES_PREVIEWED = 8;

const SAMPLE =
  '{"version":1,"graph":{"tensors":[{"id":"a","size":64},{"id":"b","size":64}],\n' +
  '  "kernels":[{"id":"k1","outputs":["a"]},{"id":"k2","inputs":["a"],"outputs":["b"]}],"outputs":["b"]},\n' +
  '  "plan":{"placements":[{"tensor":"a","offset":0},{"tensor":"b","offset":64}]}}';

function Welcome() {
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

function ProjectCard({ project, preview }: { project: Project; preview: boolean }) {
  const { name, open_regressions: open } = project;
  const path = preview ? `${projectPath(name)}/series` : null;
  const series = useJson<{ series: Series[] }>(path, { limit: SERIES_PREVIEWED });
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
          <a class="bad" href={link(["projects", name, "regressions"], { state: "open" })}>
            {counted(open, "open regression")}
          </a>
        )}
        <a href={link(["projects", name])}>{counted(project.series_count, "series", "series")}</a>
        <a href={link(["projects", name, "runs"])}>{counted(project.run_count, "run")}</a>
      </div>
      {preview && (
        <When loaded={series} what="Loading the series">
          {(value) => <SeriesTable project={name} series={value.series} />}
        </When>
      )}
    </section>
  );
}

export function HomePage() {
  useTitle("Projects");
  const signedOut = isSignedOut(useSession().service);
  const loaded = useJson<{ projects: Project[] }>("projects");
  const vacant = signedOut ? <SignIn why="No project here is public." /> : <Welcome />;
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
                />
              ))
        }
      </When>
    </div>
  );
}
