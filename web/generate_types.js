// Writes src/api/schema.d.ts from the schemas in ../schema. `npm run types` runs this first.
import fs from "node:fs";
import openapiTS, { astToString } from "openapi-typescript";

const read = (name) => fs.readFileSync(new URL(`../schema/${name}`, import.meta.url), "utf8");

// openapi.json only outlines a report, so report.schema.json and its definitions take that place.
const api = JSON.parse(read("openapi.json"));
const { $defs, ...Report } = JSON.parse(
  read("report.schema.json").replaceAll("#/$defs/", "#/components/schemas/"),
);
Object.assign(api.components.schemas, $defs, { Report });

const types = astToString(await openapiTS(api, { arrayLength: true }));
fs.writeFileSync(new URL("src/api/schema.d.ts", import.meta.url), types);
