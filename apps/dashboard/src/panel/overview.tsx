import {
  type ApiObject,
  apiVersionOf,
  type Condition,
  type ConfigMap,
  ConfigMaps,
  type Node,
  Nodes,
  type OwnerReference,
  type Pod,
  Pods,
  qualifiedName,
  type Resource,
} from "@reddwarf/core";
import { type Workload, WORKLOAD_KINDS } from "../model/workload";
import { Age, Facts, Section } from "../parts/labels";
import { readKinds } from "../state/objects";
import { linkToObject } from "../state/route";
import { concealed } from "./manifest";
import { NodeOverview } from "./node";
import { PodOverview } from "./pod";
import { WorkloadOverview } from "./workload";

export interface Shown {
  readonly resource: Resource;
  readonly object: ApiObject;
}

const VALUE_LENGTH_MAX = 2000;

export function Overview(shown: Shown) {
  const { namespace, creationTimestamp, ownerReferences, labels, annotations } = concealed(shown).metadata;
  const { "kubectl.kubernetes.io/last-applied-configuration": copy, ...notes } = annotations ?? {};
  return (
    <>
      <Particulars {...shown} />
      <Conditions object={shown.object} />
      <Section title="Metadata">
        <Facts
          facts={{
            Created: <Age since={creationTimestamp} suffix=" ago" />,
            "Owned by": ownerReferences?.map((owner) => <Owner owner={owner} namespace={namespace} />),
            "API version": apiVersionOf(shown.resource),
          }}
        />
      </Section>
      <Pairs title="Labels" pairs={labels} />
      <Pairs title="Annotations" pairs={notes} />
    </>
  );
}

function Particulars({ resource, object }: Shown) {
  const is = (other: Resource) => qualifiedName(other) === qualifiedName(resource);
  if (is(Pods)) return <PodOverview pod={object as Pod} />;
  if (is(Nodes)) return <NodeOverview node={object as Node} />;
  if (is(ConfigMaps)) return <Pairs title="Data" pairs={(object as ConfigMap).data} />;
  return WORKLOAD_KINDS.some(is) ? (
    <WorkloadOverview kind={resource.kind} workload={object as Workload} />
  ) : null;
}

/** A custom kind may keep anything at all under this name. */
function Conditions({ object }: { object: ApiObject & { status?: { conditions?: unknown } } }) {
  const { conditions } = object.status ?? {};
  const listed = Array.isArray(conditions) ? (conditions as (Partial<Condition> | null)[]) : [];
  const pairs = listed.flatMap((each) =>
    each?.type
      ? [[each.type, [each.status, each.message ?? each.reason].filter(Boolean).join(" · ")] as const]
      : [],
  );
  return pairs.length > 0 ? (
    <Section title="Conditions">
      <Facts facts={Object.fromEntries(pairs)} />
    </Section>
  ) : null;
}

function Owner({
  owner: { apiVersion, kind, name },
  namespace,
}: {
  owner: OwnerReference;
  namespace?: string;
}) {
  const resource = readKinds().value?.find((each) => each.kind === kind && apiVersionOf(each) === apiVersion);
  const href =
    resource && linkToObject(resource, { namespace: resource.namespaced ? namespace : undefined, name });
  return (
    <div>
      {kind} <a href={href}>{name}</a>
    </div>
  );
}

function Pairs({ title, pairs = {} }: { title: string; pairs?: Readonly<Record<string, string>> }) {
  if (Object.keys(pairs).length === 0) return null;
  return (
    <Section title={title}>
      <ul class="pairs">
        {Object.entries(pairs).map(([name, value]) => (
          <li key={name}>
            <span class="faint">{name}: </span>
            {value.length > VALUE_LENGTH_MAX ? `${value.slice(0, VALUE_LENGTH_MAX)}…` : value}
          </li>
        ))}
      </ul>
    </Section>
  );
}
