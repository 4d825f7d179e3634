import type { CustomResourceDefinition } from "@reddwarf/core";
import { compileJsonPath } from "../json-path";
import { rootNode, type SchemaNode } from "../schema/node";
import { isKnownFormat } from "./formats";

const WARNINGS_MAX = 20;

/** What a valid CRD asks for in vain. */
export function definitionWarnings({ spec }: CustomResourceDefinition): string[] {
  const warnings = new Set<string>();
  const visit = ({ schema: { type, format }, properties, entry, item }: SchemaNode) => {
    if (type === "string" && format && !isKnownFormat(format))
      warnings.add(`unrecognized format ${JSON.stringify(format)}`);
    for (const child of [...properties.values(), entry, item]) if (child) visit(child);
  };
  for (const { schema, additionalPrinterColumns: columns = [] } of spec.versions) {
    visit(rootNode(schema?.openAPIV3Schema ?? {}));
    for (const { name, jsonPath } of columns)
      if (!compileJsonPath(jsonPath))
        warnings.add(`the column ${JSON.stringify(name)} will be empty: its jsonPath can't be read`);
  }
  return [...warnings].slice(0, WARNINGS_MAX);
}
