// What is kept of an answer, and when a later answer agrees with it.

// Sentences for people, and values that differ from run to run. Only their type is kept.
const FREE_KEYS = new Set([
  ...["message", "fix", "notes", "assumptions", "explanation", "detail", "cause", "title"],
  ...["summary", "error", "shortDescription", "fullDescription", "help"],
  ...["next", "seconds", "ruleIndex"],
]);
// Lists of what the program offers. They may gain members, in any position.
const GROWING_KEYS = new Set(["offers", "planners", "rules", "input_formats", "reports"]);

const typeOf = (value) => (value === null ? "null" : Array.isArray(value) ? "array" : typeof value);
const matches = (text, pattern) => [...text.matchAll(pattern)];
const lines = (text) => text.split(/\r?\n/).filter(Boolean);

const parseJson = (text) =>
  JSON.parse(text, (key, value) => {
    const isTimeOfRecording = /^\d{4}-\d\d-\d\dT/.test(value) && !value.startsWith("2020-");
    const isVersionOfProgram = key === "version" && /^\d+\.\d+\.\d+$/.test(value);
    const isFree = FREE_KEYS.has(key) || isTimeOfRecording || isVersionOfProgram;
    return isFree && value !== null ? `<${typeOf(value)}>` : value;
  });

// Each subcommand, flag, choice, default and variable, as "--port" or "--port =8080".
function parseHelp(text) {
  const offers = matches(text, /^ {2}([a-z]+) {2,}[A-Z]/gm).map(([, command]) => command);
  for (const [, names, usage] of matches(text, /^ {2}(-\S+)((?: \S+)*)/gm)) {
    const details = [
      ...(/\{(.*)\}/.exec(usage)?.[1].split(",") ?? []),
      ...(/^ [A-Z]\S*?(=\S+)/.exec(usage)?.slice(1) ?? []),
      ...(usage.match(/MEMREUSE_\w+/) ?? []),
    ];
    for (const name of names.split(",")) {
      offers.push(name, ...details.map((detail) => `${name} ${detail}`));
    }
  }
  return { offers };
}

// Each route, and each of its parameters.
function parseOpenApi(text) {
  const { paths, components } = JSON.parse(text);
  const offers = [];
  for (const [path, operations] of Object.entries(paths)) {
    for (const [method, { parameters = [] }] of Object.entries(operations)) {
      const names = parameters.map(
        ({ name, $ref }) => name ?? components.parameters[$ref.split("/").at(-1)].name,
      );
      offers.push(`${method} ${path}`, ...names.map((name) => `${method} ${path} ${name}`));
    }
  }
  return { offers };
}

// Each case as "overlap failure", or as its name alone if it passed.
function parseJunit(text) {
  const cases = matches(text, /<testcase[^>]* name="([^"]*)"[^>]*>\s*(?:<(failure|error))?/g);
  return { offers: cases.map(([, name, outcome]) => [name, outcome].join(" ").trim()) };
}

function parseCsv(text) {
  const [header, ...rows] = lines(text).map((line) => line.split(/,(?=(?:[^"]*"[^"]*")*[^"]*$)/));
  return rows.map((row) => Object.fromEntries(header.map((name, i) => [name, row[i]])));
}

/** By the kind of a step, what is kept of its standard output. */
export const parsers = {
  text: (text) => (text ? "<text>" : ""),
  exact: (text) => text,
  json: parseJson,
  jsonl: (text) => lines(text).map(parseJson),
  csv: parseCsv,
  junit: parseJunit,
  help: parseHelp,
  openapi: parseOpenApi,
  names: (text) => ({ offers: lines(text) }),
};

/** How `actual` departs from `recorded`, as a list of sentences. New fields are no departure. */
export function differences(recorded, actual, path = "") {
  const show = JSON.stringify;
  const changed = () => [`${path} was ${show(recorded)}, and is ${show(actual)}`];
  if (typeOf(recorded) !== typeOf(actual)) return changed();
  if (recorded === null || typeof recorded !== "object") {
    return recorded === actual ? [] : changed();
  }
  if (Array.isArray(recorded)) {
    if (GROWING_KEYS.has(path.split("/").at(-1))) {
      return recorded
        .filter((member) => actual.every((other) => differences(member, other).length > 0))
        .map((member) => `${path} has lost ${show(member)}`);
    }
    if (recorded.length !== actual.length) return changed();
  }
  return Object.entries(recorded).flatMap(([key, value]) =>
    differences(value, actual[key], `${path}/${key}`),
  );
}
