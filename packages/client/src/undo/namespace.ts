// What people had put in a namespace. Whatever controllers made of that, they make again.
import {
  type ApiObject,
  controllerOf,
  isConditionTrue,
  type PersistentVolumeClaim,
  qualifiedName,
  type Resource,
  StatusError,
} from "@reddwarf/core";
import { discover } from "../discovery";
import { type Api, listIn } from "./api";
import { isBlankAccount } from "./content";
import { fateOfVolume, revive } from "./revive";
import { stepFor, type UndoStep } from "./step";

const WITHOUT_HISTORY = ["events", "events.events.k8s.io", "leases.coordination.k8s.io"];
const DAEMONS = /^(reddwarf-(apiserver|controller|scheduler|(node-)?agent)|kube-|kubelet$)/;
/** Before the pods that need them. */
const FIRST = [
  "ServiceAccount",
  "Secret",
  "ConfigMap",
  "Role",
  "RoleBinding",
  "PersistentVolumeClaim",
  "Service",
];
/** After what they might refuse, which was there all the same. */
const LAST = ["LimitRange", "ResourceQuota"];

export async function planContents(api: Api, namespace: string, revision: string) {
  const { resources } = await discover({ transport: api });
  const restorable = resources.filter(
    (resource) =>
      resource.namespaced &&
      ["list", "create"].every((verb) => resource.verbs.includes(verb)) &&
      !WITHOUT_HISTORY.includes(qualifiedName(resource)),
  );
  const plans = await Promise.all(
    restorable
      .sort((a, b) => rankOf(a) - rankOf(b))
      .map((resource) => planKind(api, resource, namespace, revision)),
  );
  return { steps: plans.flatMap(({ steps }) => steps), notes: plans.flatMap(({ notes }) => notes) };
}

function rankOf({ kind }: Resource): number {
  return FIRST.includes(kind) ? FIRST.indexOf(kind) - FIRST.length : LAST.indexOf(kind) + 1;
}

async function planKind(api: Api, resource: Resource, namespace: string, revision: string) {
  const [steps, notes]: [UndoStep[], string[]] = [[], []];
  try {
    const earlier = await listIn(api, resource, namespace, revision);
    const present = new Set(
      (earlier.length > 0 ? await listIn(api, resource, namespace) : []).map(({ metadata }) => metadata.name),
    );
    for (const listed of earlier.filter(
      ({ metadata }) => !present.has(metadata.name) && !metadata.deletionTimestamp,
    )) {
      const deleted = { ...listed, kind: resource.kind };
      const note = await whyLeftOut(api, deleted);
      if (note) notes.push(`${resource.kind} ${deleted.metadata.name} ${note}`);
      if (note !== undefined) continue;
      const revived = await revive(api, deleted);
      steps.push(stepFor(resource, deleted.metadata, undefined, revived.object));
      notes.push(...revived.notes);
    }
  } catch (error) {
    if (!(error instanceof StatusError) || ![400, 403, 404].includes(error.code)) throw error;
    notes.push(`Any ${qualifiedName(resource)} stay deleted: ${error.message}`);
  }
  return { steps, notes };
}

/** Undefined if it comes back, and empty if it stays away and that needs no word. */
async function whyLeftOut(api: Api, object: ApiObject): Promise<string | undefined> {
  if (isByPerson(object)) return hasFinished(object) ? "had finished, and is not run again" : undefined;
  const volume =
    object.kind === "PersistentVolumeClaim" && (await fateOfVolume(api, object as PersistentVolumeClaim));
  if (!volume) return "";
  return `is made anew, with an empty volume: ${volume.isKept ? `its data is still in ${volume.name}` : "volume data can't be brought back"}`;
}

function isByPerson(object: ApiObject): boolean {
  const { managedFields = [] } = object.metadata;
  if (controllerOf(object)) return false;
  // An object that began with nothing but a name never gets managers.
  if (managedFields.length === 0) return !isBlankAccount(object);
  return managedFields.some(({ manager = "", subresource }) => !subresource && !DAEMONS.test(manager));
}

function hasFinished({
  kind,
  status,
}: ApiObject & { status?: { phase?: string; conditions?: { type: string; status: string }[] } }): boolean {
  if (kind === "Pod") return status?.phase === "Succeeded" || status?.phase === "Failed";
  return kind === "Job" && ["Complete", "Failed"].some((type) => isConditionTrue(status?.conditions, type));
}
