// Valid objects with most of their fields in use, from the ordinary tests and from this directory.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { SAMPLES } from "../../packages/apiserver/test/kinds/samples";
import { only, type Step } from "../harness/steps";

/** The ordinary tests keep their objects in the namespace `kinds`. */
export const inOurNamespace = (value) =>
  JSON.parse(JSON.stringify(value).replaceAll('"namespace":"kinds"', '"namespace":"$ns"'));

const readTable = (file: string) => parse(readFileSync(join(__dirname, file), "utf8"));

export const MINIMAL = readTable("minimal.yaml");

const templates = Object.entries(readTable("pod-specs.yaml")).map(([name, spec]) => [
  `${name}PodTemplate`,
  { kind: "PodTemplate", template: { metadata: { labels: { app: "a" } }, spec } },
]);

export const FULL = {
  ...inOurNamespace(SAMPLES),
  ...readTable("workloads.yaml"),
  ...Object.fromEntries(templates),
};

/** Leaves out what a controller may or may not have written by now. */
export const unsettled = (step: Step) =>
  only(({ metadata, ...object }) => {
    const isKept = ([key]) =>
      !/^(deployment|pv)\.kubernetes\.io|^node\.alpha|^autoscaling\.alpha.*(conditions|current)/.test(key);
    return {
      ...object,
      status: undefined,
      metadata: {
        ...metadata,
        annotations: Object.fromEntries(Object.entries(metadata.annotations ?? {}).filter(isKept)),
      },
    };
  }, step);
