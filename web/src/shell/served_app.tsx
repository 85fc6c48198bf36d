// The page as the service shows it.
import { CheckPage } from "../check/check_page";
import { useDropTarget } from "../check/drop";
import { CommitPage } from "../history/commit_page";
import { ComparePage } from "../history/compare_page";
import { HomePage } from "../history/home_page";
import { ProjectPage } from "../history/project_page";
import { SeriesPage } from "../history/series_page";
import { RunPage } from "../run/run_page";
import { Layout } from "./layout";
import { useRoute, wholeNumber, type Route } from "./route";
import { SessionContext, useLoadedSession, type Session } from "./session";
import { Account, SignInPage } from "./sign_in";
import { Empty, When } from "./states";
import { Tabs } from "./widgets";

const SECTIONS = [
  { id: "projects", name: "Projects", href: "#/" },
  { id: "compare", name: "Compare", href: "#/compare" },
  { id: "check", name: "Check a file", href: "#/check" },
];

function View({ route: { path, params } }: { route: Route }) {
  const [section, name, part, item] = path;
  useDropTarget();
  const run = wholeNumber(name);
  if (section === undefined) return <HomePage />;
  if (section === "runs" && run !== null) return <RunPage id={run} params={params} />;
  if (section === "compare") return <ComparePage params={params} />;
  if (section === "check") return <CheckPage params={params} />;
  if (section === "sign-in") return <SignInPage from={params.from} />;
  if (section === "projects" && name !== undefined) {
    if (part === "commits" && item) return <CommitPage project={name} id={item} params={params} />;
    if (part === "series" && item) return <SeriesPage project={name} name={item} params={params} />;
    return <ProjectPage name={name} tab={part ?? "series"} params={params} />;
  }
  return (
    <Empty>
      There is no such page. <a href="#/">See the projects.</a>
    </Empty>
  );
}

function SessionView({ session, route }: { session: Session; route: Route }) {
  const { access, token } = session.service;
  return (
    <SessionContext.Provider value={session}>
      {session.revoked && (
        <p class="notice warn" role="status">
          You have been signed out: the token was revoked, or is no longer valid.
        </p>
      )}
      {/* What was loaded or refused for one user is asked for again for the next. */}
      <View key={JSON.stringify([access, token])} route={route} />
    </SessionContext.Provider>
  );
}

export function ServedApp() {
  const route = useRoute();
  const session = useLoadedSession();
  const [section = "projects"] = route.path;
  const current = section === "runs" ? "projects" : section;
  return (
    <Layout
      place={route.path.join("/")}
      links={<Tabs label="Sections" tabs={SECTIONS} current={current} />}
      account={session.value && <Account {...session.value} />}
    >
      <When loaded={session} what="Reaching the service">
        {(value) => <SessionView session={value} route={route} />}
      </When>
    </Layout>
  );
}
