// Writes src/generated from the Python contract, which contract.py prints.

import { mkdir, writeFile } from "node:fs/promises";
import { json } from "node:stream/consumers";
import { compile } from "json-schema-to-typescript";

const BANNER = "// Generated from the Python contract by `make install`. Do not edit.\n";

/** A title on a field, or a keyword beside a reference, would give it a type name of its own. */
function tidy(schema) {
  if (typeof schema !== "object" || schema === null) return schema;
  if (Array.isArray(schema)) return schema.map(tidy);
  if (schema.$ref) return { $ref: schema.$ref };
  const kept = Object.entries(schema).filter(
    ([key, value]) => !(key === "title" && typeof value === "string"),
  );
  const tidied = Object.fromEntries(kept.map(([key, value]) => [key, tidy(value)]));
  if (schema.type !== "object" || schema.properties) return tidied;
  return { additionalProperties: true, ...tidied };
}

function named(types) {
  for (const [name, schema] of Object.entries(types.components.schemas)) schema.title = name;
  return types;
}

function constants(tables) {
  const moves = Object.keys(tables.MOVES[1]).map((name) => JSON.stringify(name));
  return [
    BANNER,
    'import type { EventType, Kind, LiveCard, Priority, Results, Role, Status, Who } from "./types";',
    `export type MoveName = ${moves.join(" | ")};`,
    "export interface Move { sources: readonly Status[]; target: Status | null; who: Who }",
    ...Object.entries(tables).map(
      ([name, [type, value]]) =>
        `export const ${name}${type ? `: ${type}` : ""} = ${JSON.stringify(value, null, 2)};`,
    ),
  ].join("\n");
}

const { types, tables } = await json(process.stdin);
const options = { bannerComment: BANNER, additionalProperties: false, ignoreMinAndMaxItems: true };
await mkdir("src/generated", { recursive: true });
await writeFile("src/generated/types.ts", await compile(named(tidy(types)), "Contract", options));
await writeFile("src/generated/tables.ts", constants(tables));
