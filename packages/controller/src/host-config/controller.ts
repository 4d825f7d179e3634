// An operator like any other: it uses the public SDK alone, and runs against any Kubernetes.
import {
  type ControllerContext,
  type Fields,
  type HostConfig,
  HostConfigs,
  runController,
  Subject,
  TerminalError,
} from "@reddwarf/client";
import {
  type ApiObject,
  DaemonSets,
  Deployments,
  isConflict,
  type Resource,
  StatusError,
} from "@reddwarf/core";
import {
  countsOfDaemonSet,
  countsOfDeployment,
  daemonSetFor,
  deploymentFor,
  type HostCounts,
  hostLabel,
  readiness,
} from "./plan";

interface Workload<T> {
  readonly resource: Resource<T>;
  readonly replaces: Resource;
  readonly fieldsFor: (config: HostConfig, group: string) => Fields<T>;
  readonly countsOf: (workload: T) => HostCounts;
}

const AS_DEPLOYMENT = {
  resource: Deployments,
  replaces: DaemonSets,
  fieldsFor: deploymentFor,
  countsOf: countsOfDeployment,
};
const AS_DAEMON_SET = {
  resource: DaemonSets,
  replaces: Deployments,
  fieldsFor: daemonSetFor,
  countsOf: countsOfDaemonSet,
};

export function runHostConfigs(context: ControllerContext, group = HostConfigs.group): Promise<void> {
  const resource = { ...HostConfigs, group };
  return runController(
    {
      name: "host-config",
      for: resource,
      owns: [Deployments, DaemonSets],
      async reconcile(config) {
        if (!config || config.metadata.deletionTimestamp) return;
        const self = new Subject(resource, config, context);
        const running = config.spec.schedulingOptions?.daemonset
          ? runAs(AS_DAEMON_SET, self, group)
          : runAs(AS_DEPLOYMENT, self, group);
        await running.catch((error: unknown) => tellOf(error, self));
      },
    },
    context,
  );
}

async function runAs<T extends ApiObject>(workload: Workload<T>, self: Subject<HostConfig>, group: string) {
  const { resource, replaces } = workload;
  const { name, generation: observedGeneration } = self.object.metadata;
  const fields = workload.fieldsFor(self.object, group);
  const facts = { observedGeneration, selector: `${hostLabel(group)}=${name}` };

  if (await self.dependent(replaces)) {
    // The old hosts go first, since the new may want their ports. But not for a workload that will be refused.
    await self.own(resource, fields, { dryRun: true });
    if (!(await self.drop(replaces))) {
      const message = `waiting for the ${replaces.kind} and its hosts to go`;
      const Ready = { status: false, reason: "Switching", message };
      return self.report({ ...facts, readyHosts: 0 }, { Ready });
    }
  }
  const counts = workload.countsOf(await self.own(resource, fields));
  const { isCurrent, ...hosts } = counts;
  const kind = resource.kind as "Deployment" | "DaemonSet";
  return self.report({ ...facts, ...hosts, workload: kind }, { Ready: readiness(counts) });
}

async function tellOf(error: unknown, self: Subject<HostConfig>): Promise<never> {
  if (isConflict(error)) throw error;
  const isInvalid = error instanceof StatusError && error.code === 422;
  const { message } = error as Error;
  const Ready = { status: false, reason: isInvalid ? "InvalidWorkload" : "WorkloadFailed", message };
  await self.report({ observedGeneration: self.object.metadata.generation }, { Ready });
  throw isInvalid ? new TerminalError(Ready.reason, message) : error;
}
