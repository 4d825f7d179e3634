// A deleted object, made fit to be created again.
import {
  type ApiObject,
  cloneJson,
  type Job,
  type PersistentVolumeClaim,
  PersistentVolumes,
  type Pod,
  type Secret,
  type Service,
  Services,
  StatusError,
} from "@reddwarf/core";
import { resourcePath } from "../paths";
import { type Api, find } from "./api";
import { contentOf } from "./content";

/** Changes its object in place, and resolves with what a person should know of it. */
type Reviver = (object: never, api: Api) => string | undefined | Promise<string | undefined>;

const SYSTEM_FINALIZER = /^(orphan|foregroundDeletion)$|(^|\.)(kubernetes|k8s|reddwarf)\.io\//;

const REVIVERS: Readonly<Record<string, Reviver | undefined>> = {
  CustomResourceDefinition: () => "comes back without its objects: undo each of them afterwards",
  PersistentVolume: () => "comes back without any data that was deleted with it",
  PersistentVolumeClaim: reviveClaim,
  Service: reviveService,

  Pod({ spec }: Pod) {
    delete spec.nodeName;
    delete spec.ephemeralContainers;
    return "starts afresh, without its logs and the files in its containers";
  },

  Job({ metadata, spec }: Job) {
    if (!spec.manualSelector) {
      delete spec.selector;
      for (const { labels = {} } of [metadata, spec.template.metadata ?? {}])
        for (const name of ["controller-uid", "batch.kubernetes.io/controller-uid"]) delete labels[name];
    }
    return "runs again from its beginning";
  },

  Secret(secret: Secret) {
    if (secret.type !== "kubernetes.io/service-account-token") return undefined;
    delete secret.data;
    return "gets a new token";
  },
};

export async function revive(api: Api, deleted: ApiObject): Promise<{ object: ApiObject; notes: string[] }> {
  const object = cloneJson(contentOf(deleted));
  const { finalizers, ownerReferences = [] } = deleted.metadata;
  object.metadata.finalizers = finalizers?.filter((name) => !SYSTEM_FINALIZER.test(name));
  const note = await REVIVERS[object.kind ?? ""]?.(object as never, api);
  // With a reference to an owner that is gone, it would be collected again at once.
  const owners = ownerReferences.map(({ kind, name }) => `no longer belongs to the ${kind} ${name}`);
  const notes = [...(note ? [note] : []), ...owners];
  return { object, notes: notes.map((text) => `${object.kind ?? ""} ${object.metadata.name} ${text}`) };
}

/** Undefined for a claim that had no volume. */
export async function fateOfVolume(api: Api, { spec: { volumeName: name } }: PersistentVolumeClaim) {
  if (!name) return undefined;
  const volume = await find(api, PersistentVolumes, { name }).catch((error: unknown) => {
    if (error instanceof StatusError && error.code === 403) return undefined;
    throw error;
  });
  const policy = (volume as { spec?: { persistentVolumeReclaimPolicy?: string } } | undefined)?.spec
    ?.persistentVolumeReclaimPolicy;
  return { name, isKept: policy === "Retain" };
}

async function reviveClaim(claim: PersistentVolumeClaim, api: Api): Promise<string | undefined> {
  const volume = await fateOfVolume(api, claim);
  if (volume?.isKept)
    return `waits for its volume ${volume.name}, which kept its data: remove spec.claimRef from that`;
  delete claim.spec.volumeName;
  return volume && "gets a new, empty volume: volume data can't be brought back";
}

async function reviveService(service: Service, api: Api): Promise<string | undefined> {
  // In `default`, if its own namespace is yet to come back: addresses and ports are the whole cluster's.
  const isTaken = async (namespace: string | undefined): Promise<boolean> => {
    const probe = { ...service, metadata: { generateName: "undo-" } };
    try {
      await api.request("POST", resourcePath(Services, { namespace }, { dryRun: "All" }), probe);
      return false;
    } catch (error) {
      if (!(error instanceof StatusError)) throw error;
      return error.code === 404 && namespace !== "default"
        ? isTaken("default")
        : error.message.includes("already allocated");
    }
  };
  if (!(await isTaken(service.metadata.namespace))) return undefined;
  const { spec } = service;
  delete spec.clusterIP;
  delete spec.clusterIPs;
  delete spec.healthCheckNodePort;
  for (const port of spec.ports ?? []) delete port.nodePort;
  return "gets a new address and new node ports, since another Service has taken one of its own";
}
