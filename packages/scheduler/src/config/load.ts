// Reads a KubeSchedulerConfiguration. It is loaded on first use, with YAML and the schemas.
import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { z } from "@reddwarf/client/kinds";
import { checkDnsLabel, checkDnsSubdomain, DEFAULT_SCHEDULER_NAME, isJsonObject } from "@reddwarf/core";
import { causeOf, UserError } from "@reddwarf/daemon";
import yaml from "yaml";
import { type Profile, profileOf } from "../profile";
import type { Configuration } from "./configuration";
import { extenderOf, extenderSchema } from "./extenders";
import { API_VERSION, pluginArgs, pluginConfigSchema } from "./plugin-args";
import { pluginOptions, pluginsSchema } from "./plugins";
import { checked, duration, Mistake, parse, refuseRepeats, text, type Warn, warnOfSet } from "./reading";

export type { Configuration };

const FILE_BYTES_MAX = 2 ** 20;
const LEASE_MS_MIN = 1000;

const flag = z.boolean().optional();
const count = z.int().min(0).optional();
const percentage = z.int().min(0).max(100).optional();

const profileSchema = z.object({
  schedulerName: checked(checkDnsSubdomain).optional(),
  percentageOfNodesToScore: percentage,
  plugins: pluginsSchema.default({}),
  pluginConfig: pluginConfigSchema.default([]),
});

const schema = z.object({
  apiVersion: z.literal(API_VERSION),
  kind: z.literal("KubeSchedulerConfiguration"),
  profiles: z.array(profileSchema).default([]),
  extenders: z.array(extenderSchema).default([]),
  leaderElection: z
    .object({
      leaderElect: z.boolean().default(true),
      resourceLock: text.pipe(z.literal("leases").optional()),
      resourceName: text.pipe(checked(checkDnsSubdomain).optional()),
      resourceNamespace: text.pipe(checked(checkDnsLabel).optional()),
      leaseDuration: duration.refine((ms) => !ms || ms >= LEASE_MS_MIN, "must be at least 1s"),
      renewDeadline: duration,
      retryPeriod: duration,
    })
    .prefault({}),
  clientConnection: z
    .object({ kubeconfig: text, contentType: text, acceptContentTypes: text, qps: z.number(), burst: count })
    .partial()
    .default({}),
  percentageOfNodesToScore: percentage,
  ...{ parallelism: count, podInitialBackoffSeconds: count, podMaxBackoffSeconds: count },
  ...{ enableProfiling: flag, enableContentionProfiling: flag, delayCacheUntilActive: flag },
});
type Document = z.output<typeof schema>;

/** `schedulerName` is for a file with no profile, or with one that has no name. A mistake is a UserError. */
export async function loadConfiguration(
  file: string,
  schedulerName = DEFAULT_SCHEDULER_NAME,
): Promise<Configuration> {
  const warnings: string[] = [];
  const warn: Warn = (path, why) => warnings.push(`${file}: ${path}: ${why}`);
  try {
    return { ...configurationOf(parse(schema, await read(file)), schedulerName, warn), warnings };
  } catch (error) {
    if (!(error instanceof Mistake)) throw error;
    throw new UserError(`cannot use the scheduler configuration ${file}: ${error.message}`);
  }
}

async function read(file: string): Promise<unknown> {
  try {
    const bytes = await buffer(createReadStream(file, { end: FILE_BYTES_MAX }));
    if (bytes.length > FILE_BYTES_MAX) throw new Error("it is larger than 1 MiB");
    if (bytes.includes(0)) throw new Error("it is not UTF-8 text");
    // Kubernetes reads YAML 1.1, where `yes` is true, and takes a null for a field that is left out.
    const documents = yaml.parseAllDocuments(new TextDecoder().decode(bytes), { version: "1.1" });
    const [error] = documents.flatMap(({ errors }) => errors);
    if (error) throw error;
    const filled = documents.map((document) => withoutNulls(document.toJS())).filter((each) => each !== null);
    if (filled.length > 1) throw new Error(`it holds ${filled.length} documents, and must hold one`);
    if (!isJsonObject(filled[0])) throw new Error("it holds no KubeSchedulerConfiguration");
    return filled[0];
  } catch (error) {
    throw new Mistake("", causeOf(error).split("\n")[0]?.replace(/:$/, "") ?? "");
  }
}

function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isJsonObject(value)) return value;
  const fields = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(fields.map(([key, field]) => [key, withoutNulls(field)]));
}

function configurationOf(document: Document, name: string, warn: Warn): Omit<Configuration, "warnings"> {
  const { leaderElection: election, clientConnection } = document;
  warnOfIgnored(document, warn);
  const extenders = document.extenders.map((each, index) => extenderOf(each, `extenders[${index}]`, warn));
  const [binder, rival] = extenders.flatMap(({ verbs }, index) => (verbs.bind ? index : []));
  if (rival)
    throw new Mistake(`extenders[${rival}].bindVerb`, `only one may bind: extenders[${binder}] does`);
  return {
    profiles: profilesOf(document, name, warn),
    extenders,
    leaderElection: {
      isOn: election.leaderElect,
      namespace: election.resourceNamespace,
      name: election.resourceName,
      leaseMs: election.leaseDuration,
    },
    kubeconfig: clientConnection.kubeconfig,
  };
}

function profilesOf({ profiles, extenders }: Document, defaultName: string, warn: Warn): Profile[] {
  const given = profiles.length > 0 ? profiles : [profileSchema.parse({})];
  const countedElsewhere = extenders
    .flatMap(({ managedResources }) => managedResources)
    .flatMap(({ name, ignoredByScheduler }) => (ignoredByScheduler ? name : []));
  const made = given.map(({ schedulerName, plugins, pluginConfig }, index) => {
    const path = `profiles[${index}]`;
    if (!schedulerName && given.length > 1)
      throw new Mistake(`${path}.schedulerName`, "is required where there are several profiles");
    const args = pluginArgs(pluginConfig, `${path}.pluginConfig`, warn);
    const ignoredResources = [...args.NodeResourcesFit.ignoredResources, ...countedElsewhere];
    return profileOf(schedulerName ?? defaultName, {
      ...pluginOptions(plugins, `${path}.plugins`, warn),
      args: { ...args, NodeResourcesFit: { ...args.NodeResourcesFit, ignoredResources } },
    });
  });
  refuseRepeats(
    made.map(({ name }) => name),
    "profiles",
  );
  return made;
}

function warnOfIgnored(document: Document, warn: Warn): void {
  const sampling = { percentageOfNodesToScore: "every node is scored" };
  const backoff = "a pod is tried again when a change could help it";
  const profiling = "there is no profiling endpoint";
  const general = {
    ...sampling,
    parallelism: "pods are placed on one thread",
    podInitialBackoffSeconds: backoff,
    podMaxBackoffSeconds: backoff,
    enableProfiling: profiling,
    enableContentionProfiling: profiling,
  };
  warnOfSet(document, "", general, warn);
  document.profiles.forEach((profile, index) => warnOfSet(profile, `profiles[${index}]`, sampling, warn));
  const [rate, json] = ["requests are not rate-limited", "the API is spoken in JSON"];
  const connection = { qps: rate, burst: rate, contentType: json, acceptContentTypes: json };
  warnOfSet(document.clientConnection, "clientConnection", connection, warn);
  const derived = "it follows from leaseDuration";
  warnOfSet(
    document.leaderElection,
    "leaderElection",
    { renewDeadline: derived, retryPeriod: derived },
    warn,
  );
}
