import {
  ControllerRevisions,
  controllerOf,
  CronJobs,
  Deployments,
  Jobs,
  type Pod,
  Pods,
  ReplicaSets,
  type Resource,
} from "@reddwarf/core";
import { counted } from "../model/format";
import { type RevisionObject, revisionOf } from "../model/revision";
import { imagesOf, podFinder, podSpecOf, rolloutOf, type Workload } from "../model/workload";
import { Age, Facts, Section, Status } from "../parts/labels";
import { Callout } from "../parts/notices";
import { Progress } from "../parts/progress";
import { Tiles } from "../parts/tiles";
import { useObjects } from "../state/objects";
import { PodList } from "./pod-list";

const TILES_MAX = 42;

export function WorkloadOverview({ kind, workload }: { kind: string; workload: Workload }) {
  const { namespace } = workload.metadata;
  const podsOf = podFinder(
    useObjects(Pods, { namespace }).value ?? [],
    useObjects(Jobs, { namespace }).value ?? [],
  );
  const pods = podsOf(kind, workload);
  const rollout = rolloutOf(kind, workload, pods);
  return (
    <>
      <Facts
        facts={{
          Status: <Status health={rollout} />,
          [kind === CronJobs.kind ? "Schedule" : "Rollout"]: <Progress rollout={rollout} />,
          Images: <code>{imagesOf(podSpecOf(workload))}</code>,
        }}
      />
      {rollout.trouble && <Callout tone="bad">{rollout.trouble}</Callout>}
      <Revisions
        resource={kind === Deployments.kind ? ReplicaSets : ControllerRevisions}
        workload={workload}
        pods={pods}
      />
      <PodList pods={pods} noteOf={({ spec }) => spec.nodeName} />
    </>
  );
}

function Revisions({
  resource,
  workload,
  pods,
}: {
  resource: Resource<RevisionObject>;
  workload: Workload;
  pods: readonly Pod[];
}) {
  const { namespace, uid } = workload.metadata;
  const revisions = (useObjects(resource, { namespace }).value ?? [])
    .filter((each) => controllerOf(each)?.uid === uid)
    .map((each) => revisionOf(each, pods))
    .sort((a, b) => b.number - a.number);
  if (revisions.length === 0) return null;
  return (
    <Section title="Revisions">
      <ul class="rows">
        {revisions.map(({ number, images, since, pods }) => (
          <li key={number}>
            <div>
              <strong>#{number}</strong> <code>{images}</code>
              {pods.length > 0 && (
                <Tiles pods={pods} label={`Pods of revision ${number}`} places={TILES_MAX} />
              )}
            </div>
            <span class="faint">
              {counted(pods.length, "pod")} · <Age since={since} suffix=" old" />
            </span>
          </li>
        ))}
      </ul>
    </Section>
  );
}
