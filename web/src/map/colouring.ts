// Which colour each box gets. The groups that take the most room get a hue, and the rest grey.
import type { Labels } from "../plan/columns";
import { storageOf, type Arena, type Plan } from "../plan/plan";
import { size } from "../shell/format";

export const COLOUR_BY = ["op", "kind", "scope", "location", "stream", "size"] as const;
export type ColourBy = (typeof COLOUR_BY)[number];

// Paul Tol's "light" scheme, made to stay distinct under colour blindness and to carry dark text.
const HUES = ["#77aadd", "#eedd88", "#44bb99", "#ee8866", "#99ddff", "#bbcc33", "#ffaabb"];
const GREY = "#c4c8ce";
export const PALETTE = [...HUES, GREY];
/** For what the search finds, where that is too small to stand out in its own colour. */
export const MATCH = "#d6189a";
const OTHER = HUES.length;

export interface Legend {
  name: string;
  colour: string;
}

export interface Colouring {
  /** An index into PALETTE for each box. */
  colours: Uint8Array;
  legend: Legend[];
}

interface Grouping {
  count: number;
  of: (tensor: number) => number;
  name: (group: number) => string;
}

function byProducer(plan: Plan, labels: Labels, name: (label: string) => string): Grouping {
  const { producer } = plan.tensors;
  return {
    count: labels.names.length + 1,
    of: (tensor) => (producer[tensor] > 0 ? labels.codes[producer[tensor] - 1] + 1 : 0),
    name: (group) => (group > 0 ? name(labels.names.at(group - 1)) : "no kernel"),
  };
}

function byLabel(labels: Labels, name = (label: string) => label): Grouping {
  return {
    count: labels.names.length,
    of: (tensor) => labels.codes[tensor],
    name: (group) => name(labels.names.at(group)),
  };
}

/** As in the report: a tensor without a scope has its producer's id up to the last slash. */
function byScope(plan: Plan): Grouping {
  const { kernels, tensors } = plan;
  const name = (scope: string) => scope || "top level";
  const implied =
    kernels.id.length > 0
      ? byProducer(plan, kernels.id.prefixes("/"), name)
      : byLabel(tensors.id.prefixes("/"), name);
  if (!tensors.scope.given) return implied;
  const given = byLabel(tensors.scope);
  const namesOf = ({ count, name }: Grouping) => Array.from({ length: count }, (_, at) => name(at));
  const names = [...namesOf(given), ...namesOf(implied)];
  const groupOf = new Map(names.map((name, group) => [name, group]));
  return {
    count: names.length,
    of: (tensor) =>
      groupOf.get(names[given.of(tensor)] || names[given.count + implied.of(tensor)])!,
    name: (group) => names[group],
  };
}

function grouping(plan: Plan, by: ColourBy): Grouping {
  const { kernels, tensors } = plan;
  switch (by) {
    case "op":
      return byProducer(plan, kernels.op, (op) => op || "no op");
    case "scope":
      return byScope(plan);
    case "location":
      return byLabel(tensors.location, (location) => location || "no location");
    case "stream":
      return byProducer(plan, kernels.stream, (stream) => `stream ${stream}`);
    case "kind":
      return byLabel(tensors.kind);
    case "size": {
      const round = (power: number) => size(4 ** power).replace(/\.0+/, "");
      return {
        count: 28,
        of: (tensor) => Math.log2(tensors.size[tensor] || 1) >> 1,
        name: (power) => `${round(power)} – ${round(power + 1)}`,
      };
    }
  }
}

export function chosenColouring(plan: Plan, param: string | undefined): ColourBy {
  const usual = plan.kernels.op.names.length > 1 ? "op" : "size";
  return COLOUR_BY.find((by) => by === param) ?? usual;
}

/** With `like`, groups keep the colours that they have in that legend, so two maps can be compared. */
export function colourBoxes(plan: Plan, arena: Arena, by: ColourBy, like?: Legend[]): Colouring {
  const { tensor, first, end, size: bytes } = arena.boxes;
  const groups = grouping(plan, by);
  const groupOfBox = new Uint32Array(tensor.length);
  const area = new Float64Array(groups.count);
  for (let box = 0; box < tensor.length; box++) {
    groupOfBox[box] = groups.of(tensor[box]);
    area[groupOfBox[box]] += (end[box] - first[box]) * bytes[box];
  }
  const used = [...area.keys()].filter((group) => area[group] > 0);
  const largest = used.sort((a, b) => area[b] - area[a]).slice(0, HUES.length);
  const names = like?.filter(({ colour }) => colour !== GREY).map(({ name }) => name);
  const shown = names ?? largest.sort((a, b) => a - b).map(groups.name);

  const colourOfGroup = new Uint8Array(groups.count).fill(OTHER);
  for (const group of like ? used : largest) {
    const hue = shown.indexOf(groups.name(group));
    if (hue >= 0) colourOfGroup[group] = hue;
  }
  const legend = shown.map((name, hue) => ({ name, colour: HUES[hue] }));
  if (used.some((group) => colourOfGroup[group] === OTHER)) {
    legend.push({ name: "other", colour: GREY });
  }
  const colours = new Uint8Array(tensor.length);
  for (let box = 0; box < tensor.length; box++) colours[box] = colourOfGroup[groupOfBox[box]];
  return { colours, legend };
}

/** 1 for each storage that holds a matching tensor. */
export function storagesOf(plan: Plan, matches: Uint8Array): Uint8Array {
  const storages = new Uint8Array(matches.length);
  for (let tensor = 0; tensor < matches.length; tensor++) {
    if (matches[tensor]) storages[storageOf(plan, tensor)] = 1;
  }
  return storages;
}
