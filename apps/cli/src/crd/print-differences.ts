import { readManifest, readYamlDocuments } from "@reddwarf/apiserver/yaml";
import {
  CustomResourceDefinitions,
  type CustomResourceDefinitionSpec,
  isJsonObject,
  type Json,
} from "@reddwarf/core";
import { causeOf } from "@reddwarf/daemon";
import { safeText } from "../client-commands/terminal";
import { readInput } from "../read-input";
import { bundleDifferences } from "./differences";

const BUNDLE_MIB_MAX = 64;

/** Resolves with the exit code. */
export async function printDifferences(before: string, after: string): Promise<number> {
  const bundles: CustomResourceDefinitionSpec[][] = [];
  for (const path of [before, after]) {
    try {
      bundles.push(specsIn(await readInput(path, BUNDLE_MIB_MAX)));
    } catch (error) {
      console.error(`reddwarf: ${path}: ${causeOf(error)}`);
      return 2;
    }
  }
  const differences = bundleDifferences(bundles[0] ?? [], bundles[1] ?? []);
  for (const { where, what, isBreaking } of differences)
    console.log(`${isBreaking ? "BREAKING" : "        "}  ${safeText(`${where}: ${what}`)}`);
  const breaking = differences.filter(({ isBreaking }) => isBreaking).length;
  console.log(
    differences.length === 0
      ? "No differences."
      : `Differences: ${differences.length}, breaking: ${breaking}.`,
  );
  return differences.length === 0 ? 0 : 1;
}

/** Other kinds of object in the file are passed over. */
function specsIn(file: Buffer): CustomResourceDefinitionSpec[] {
  const unlisted = (value: Json) =>
    isJsonObject(value) && Array.isArray(value.items) ? value.items : [value];
  const definitions = readYamlDocuments(file)
    .flatMap(({ value }) => unlisted(value))
    .filter(isJsonObject)
    .filter(({ kind }) => kind === "CustomResourceDefinition");
  if (definitions.length === 0) throw new Error("it holds no CustomResourceDefinition");
  const specs = definitions.map(
    (definition) => readManifest(CustomResourceDefinitions, definition).object.spec,
  );
  const names = specs.map(({ names, group }) => `${names.kind}.${group}`);
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated) throw new Error(`it defines ${repeated} twice`);
  return specs;
}
