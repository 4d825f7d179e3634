import type { ApiObject } from "@reddwarf/core";
import { structuredPatch } from "diff";
import yaml from "yaml";

export interface DifferenceLine {
  /** A gap stands for unchanged lines that are left out. */
  readonly type: "added" | "removed" | "same" | "gap";
  readonly text: string;
}

const TYPES: Readonly<Record<string, DifferenceLine["type"] | undefined>> = { "+": "added", "-": "removed" };
const COMPARING_MS_MAX = 1000;

/** Two versions of an object as YAML, compared line by line, without the fields that change with every write. */
export function differenceOf(before: ApiObject | undefined, after: ApiObject | undefined): DifferenceLine[] {
  const [was, is] = [asYaml(before), asYaml(after)];
  const patch = structuredPatch("", "", was, is, "", "", { context: 3, timeout: COMPARING_MS_MAX });
  const whole = (text: string, sign: string) =>
    text
      .split("\n")
      .slice(0, -1)
      .map((line) => sign + line);
  const hunks = patch?.hunks ?? [{ lines: [...whole(was, "-"), ...whole(is, "+")] }];
  return hunks.flatMap(({ lines }, index) => [
    ...(index > 0 ? [{ type: "gap", text: "" } as const] : []),
    ...lines.map((line) => ({ type: TYPES[line.charAt(0)] ?? "same", text: line.slice(1) })),
  ]);
}

function asYaml(object: ApiObject | undefined): string {
  if (!object) return "";
  const { managedFields, resourceVersion, generation, annotations = {}, ...metadata } = object.metadata;
  const { "kubectl.kubernetes.io/last-applied-configuration": copy, ...others } = annotations;
  const shown = {
    ...object,
    metadata: { ...metadata, annotations: Object.keys(others).length > 0 ? others : undefined },
  };
  return yaml.stringify(shown, {
    sortMapEntries: true,
    lineWidth: 0,
    indentSeq: false,
    aliasDuplicateObjects: false,
  });
}
