import { checkDnsSubdomain, DEFAULT_SCHEDULER_NAME, Pods, StatusError } from "@reddwarf/core";
import { UserError } from "@reddwarf/daemon";
import {
  type ClusterView,
  defaultConfiguration,
  explainPod,
  explainWorkloads,
  readCluster,
} from "@reddwarf/scheduler/why";
import { type Cluster, withCluster } from "../client-commands/cluster";
import { printData } from "../client-commands/data";
import { print } from "../client-commands/terminal";
import { EXIT, type WhyFlags } from "./command";
import { podLines, workloadLines } from "./text";

/** Resolves with the exit code. */
export async function why(pod: string | undefined, flags: WhyFlags): Promise<number> {
  try {
    if (Boolean(flags.filename) === (pod !== undefined))
      throw new UserError("give either the name of a pod, or -f and a file");
    const fits = await (pod === undefined ? aboutFiles(flags) : aboutPod(pod, flags));
    return fits ? EXIT.fits : EXIT.waits;
  } catch (error) {
    if (error instanceof UserError) print([`reddwarf: ${error.message}`], process.stderr);
    else console.error(error);
    return EXIT.trouble;
  }
}

async function aboutPod(reference: string, flags: WhyFlags): Promise<boolean> {
  const name = reference.replace(/^(pods?|po)\//, "");
  const problem = checkDnsSubdomain(name);
  if (problem) throw new UserError(`${JSON.stringify(reference)} is no pod's name: it ${problem}`);
  const explanation = await withCluster(flags, async (cluster) => {
    const { client, namespace } = cluster;
    const pod = await client.find(Pods, { namespace, name });
    if (!pod) throw new UserError(`there is no pod ${name} in the namespace ${namespace}`);
    const view = await viewOf(cluster, flags);
    // It may have been bound meanwhile.
    return explainPod(view, view.pods.find(({ metadata }) => metadata.uid === pod.metadata.uid) ?? pod);
  });
  if (flags.output) await printData(explanation, flags.output);
  else print(podLines(explanation, flags));
  return explanation.outcome !== "held" && explanation.outcome !== "unschedulable";
}

async function aboutFiles(flags: WhyFlags): Promise<boolean> {
  const [{ readManifests }, { workloadsOf }] = await Promise.all([
    import("./manifests"),
    import("./workloads"),
  ]);
  const manifests = await readManifests(flags.filename ?? [], flags.namespace);
  const workloads = await withCluster(flags, async (cluster) => {
    const view = await viewOf(cluster, flags);
    return explainWorkloads(view, await workloadsOf(manifests, cluster, view));
  });
  if (flags.output) await printData({ workloads }, flags.output);
  else print(workloads.flatMap((each, at) => [...(at > 0 ? [""] : []), ...workloadLines(each, flags)]));
  return workloads.every(({ fitting, replicas }) => fitting === replicas);
}

async function viewOf({ client }: Cluster, flags: WhyFlags): Promise<ClusterView> {
  const { config, schedulerName = DEFAULT_SCHEDULER_NAME, defaultBrand, apiGroup } = flags;
  const configuration = config
    ? await (await import("@reddwarf/scheduler/config")).loadConfiguration(config, schedulerName)
    : defaultConfiguration(schedulerName);
  return readCluster(client, { configuration, defaultBrand, apiGroup }).catch((error: unknown) => {
    if (!(error instanceof StatusError) || error.code !== 403) throw error;
    throw new UserError(
      `an explanation takes the right to list all that the scheduler reads: ${error.message}`,
    );
  });
}
