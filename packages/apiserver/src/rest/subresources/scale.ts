import { type ApiObject, apiVersionOf, cloneJson, type Resource, type Scale } from "@reddwarf/core";
import { ageColumn, nameColumn } from "../../kinds/columns";
import { convert } from "../../kinds/convert";
import type { Column, Kind } from "../../kinds/kind";
import { setEntries } from "../../managed-fields/entries";
import { FieldManager } from "../../managed-fields/field-manager";
import { managerName } from "../../managed-fields/managers";
import { entriesAfterScaling, ownersOfReplicas, SPEC_REPLICAS } from "../../managed-fields/scale";
import { setValueAt, valueAt } from "../../schema/keys";
import type { StoredObject } from "../../store/stored-object";
import { Field } from "../../validation/field";
import { matchUrl, readObject } from "../decode";
import { checkPreconditions } from "../delete";
import { invalid } from "../errors";
import { getObject } from "../object-handlers";
import { type WriteOptions, writeOptions } from "../options";
import { type Patch, readPatch } from "../patch";
import { type ApiRequest, type Endpoint, objectReply, type Reply } from "../request";
import type { Services } from "../services";
import { mainPart, type Part, updateObject } from "../update";

const Scales: Resource<Scale> = {
  group: "autoscaling",
  version: "v1",
  kind: "Scale",
  plural: "scale",
  namespaced: true,
};

const COLUMNS: Column<Scale>[] = [
  { ...nameColumn, format: undefined },
  {
    name: "Desired",
    type: "integer",
    description: "How many pods it should have.",
    cell: ({ spec }) => spec.replicas ?? 0,
  },
  {
    name: "Available",
    type: "integer",
    description: "How many it has.",
    cell: ({ status }) => status.replicas,
  },
  ageColumn,
];

const keysOf = (path: string | undefined) => path?.split(".").slice(1);

function countAt(object: ApiObject, keys: readonly string[]): number {
  const count = valueAt(object, keys);
  return typeof count === "number" ? count : 0;
}

/** Shows a workload as a Scale, and takes `spec.replicas` back from one. */
export function scaleEndpoint(services: Services, kind: Kind): Endpoint {
  const fields = new FieldManager(Scales, { subresource: "scale" });
  const paths = kind.custom?.scale;
  const desiredAt = keysOf(paths?.specReplicasPath) ?? SPEC_REPLICAS;
  const observedAt = keysOf(paths?.statusReplicasPath) ?? ["status", "replicas"];
  const selectorAt = keysOf(paths?.labelSelectorPath);

  function scaleOf(object: ApiObject): Scale {
    const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
    const selector = selectorAt ? valueAt(object, selectorAt) : kind.scaleSelector?.(object);
    return {
      kind: Scales.kind,
      apiVersion: "autoscaling/v1",
      metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
      spec: { replicas: countAt(object, desiredAt) || undefined },
      status: {
        replicas: countAt(object, observedAt),
        selector: typeof selector === "string" ? selector : undefined,
      },
    };
  }

  const view: Kind<Scale> = {
    resource: Scales,
    viewOf: { stored: kind, fromStored: scaleOf, toStored: (scale) => scale },
    columns: COLUMNS,
  };
  const reply = (stored: StoredObject) => objectReply(view, stored);

  const part: Part<ApiObject> = {
    ...mainPart(kind, "scale"),
    view: {
      resource: Scales,
      show: scaleOf,
      takeBack: (object, scale) => setValueAt(object, desiredAt, (scale as Scale).spec.replicas ?? 0),
    },
  };

  async function write(request: ApiRequest, options: WriteOptions, rescale: Patch<Scale>): Promise<Reply> {
    const change = (old: ApiObject) => {
      const before = scaleOf(old);
      setEntries(before, ownersOfReplicas(old, apiVersionOf(Scales), desiredAt));
      const scale = rescale.change(before);
      if (!rescale.isApply) fields.recordUpdate(scale, before, managerName(options));
      const { replicas = 0 } = scale.spec;
      matchUrl(scale, request);
      checkPreconditions(kind.resource, old, { uid: scale.metadata.uid });
      if (replicas < 0) {
        throw invalid(
          Scales,
          request.name,
          Field.collect((root) => root.at("spec").at("replicas").invalid(replicas, "must not be negative")),
        );
      }
      const object = cloneJson(old);
      object.metadata.resourceVersion = scale.metadata.resourceVersion;
      setEntries(object, entriesAfterScaling(old, scale, desiredAt));
      setValueAt(object, desiredAt, replicas);
      // A CRD may name a field that its own schema doesn't have.
      return paths ? convert(kind.resource, object) : object;
    };
    const update = { part, change, setsManagedFields: true };
    return reply((await updateObject(services, kind, request, update, options)).stored);
  }

  return {
    resource: kind.resource,
    subresource: "scale",
    body: Scales,
    handlers: {
      get: async (request) => reply(await getObject(services, kind, request)),
      async update(request) {
        const options = writeOptions(request, "UpdateOptions");
        const given = await readObject(request, Scales, options);
        return write(request, options, { isApply: false, change: () => given });
      },
      async patch(request) {
        const options = writeOptions(request, "PatchOptions");
        return write(request, options, await readPatch(request, Scales, fields, options));
      },
    },
  };
}
