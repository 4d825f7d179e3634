import { Jobs, keyOf, type Pod, Pods, type Resource } from "@reddwarf/core";
import { titleOfKind } from "../model/format";
import { matcherFor } from "../model/selectors";
import {
  imagesOf,
  podFinder,
  podSpecOf,
  type Rollout,
  rolloutOf,
  type Workload,
  WORKLOAD_KINDS,
} from "../model/workload";
import { Age, Status } from "../parts/labels";
import { Awaited, Callout, NoneFound } from "../parts/notices";
import { Progress } from "../parts/progress";
import { type Column, Table } from "../parts/table";
import { Tiles } from "../parts/tiles";
import { useObjects } from "../state/objects";
import { filter, linkToObject, namespace } from "../state/route";

interface Row {
  readonly resource: Resource;
  readonly workload: Workload;
  readonly pods: readonly Pod[];
  readonly rollout: Rollout;
}

const ROW_PX = 56;
const TILES_MAX = 10;

const COLUMNS: readonly Column<Row>[] = [
  {
    title: "Name",
    width: "15rem",
    text: ({ workload }) => workload.metadata.name,
    cell: ({ resource, workload: { metadata } }) => (
      <>
        <a href={linkToObject(resource, metadata)}>{metadata.name}</a>
        <small>
          {resource.kind} in {metadata.namespace}
        </small>
      </>
    ),
  },
  {
    title: "Status",
    width: "8rem",
    text: ({ rollout }) => rollout.label,
    cell: ({ rollout }) => <Status health={rollout} />,
  },
  {
    title: "Rollout",
    width: "13rem",
    text: ({ rollout }) => rollout.progress,
    cell: ({ rollout }) => <Progress rollout={rollout} />,
  },
  {
    title: "Pods",
    width: "15.5rem",
    text: ({ pods }) => String(pods.length),
    cell: ({ workload, pods }) => (
      <Tiles pods={pods} label={`Pods of ${workload.metadata.name}`} places={TILES_MAX} />
    ),
  },
  {
    title: "Images",
    width: "14rem",
    text: ({ workload }) => imagesOf(podSpecOf(workload)),
    cell: ({ workload }) => (
      <code title={imagesOf(podSpecOf(workload))}>{imagesOf(podSpecOf(workload))}</code>
    ),
  },
  {
    title: "Age",
    width: "4.5rem",
    text: ({ workload }) => workload.metadata.creationTimestamp,
    cell: ({ workload }) => <Age since={workload.metadata.creationTimestamp} />,
  },
];

export function WorkloadsView() {
  const scope = { namespace: namespace.value };
  const pods = useObjects(Pods, scope).value ?? [];
  const lists = WORKLOAD_KINDS.map((resource) => ({ resource, ...useObjects(resource, scope) }));
  const failed = lists.filter(({ value, error }) => error && !value);
  const isLoading = lists.some(({ value, error }) => !value && !error);

  const podsOf = podFinder(pods, lists.find(({ resource }) => resource === Jobs)?.value ?? []);
  const matches = matcherFor(filter.value);
  const rows = lists
    .flatMap(({ resource, value = [] }) =>
      value.map((workload): Row => {
        const own = podsOf(resource.kind, workload);
        return { resource, workload, pods: own, rollout: rolloutOf(resource.kind, workload, own) };
      }),
    )
    .filter(
      (row) => !filter.value || matches([keyOfRow(row), ...COLUMNS.map(({ text }) => text(row))].join(" ")),
    );

  return (
    <Awaited
      loaded={
        failed.length === lists.length ? { error: failed[0]?.error } : { value: isLoading ? undefined : rows }
      }
    >
      {() => (
        <>
          {failed.length > 0 && (
            <Callout tone="idle">
              Not shown, as you can't list them:{" "}
              {failed.map(({ resource }) => titleOfKind(resource)).join(", ")}.
            </Callout>
          )}
          {rows.length > 0 ? (
            <Table label="Workloads" columns={COLUMNS} rows={rows} rowPx={ROW_PX} keyOf={keyOfRow} />
          ) : (
            <NoneFound what="workloads" isNamespaced>
              Deployments, StatefulSets, DaemonSets, Jobs and CronJobs appear here as soon as you{" "}
              <code>kubectl apply</code> them.
            </NoneFound>
          )}
        </>
      )}
    </Awaited>
  );
}

const keyOfRow = ({ resource, workload }: Row) => `${keyOf(workload.metadata)} ${resource.kind}`;
