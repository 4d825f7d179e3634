import { type ApiObject, apiVersionOf, cloneJson, type Resource, type Scale } from "@reddwarf/core";
import { ageColumn, nameColumn } from "../../kinds/columns";
import type { Column, Kind } from "../../kinds/kind";
import { setEntries } from "../../managed-fields/entries";
import { FieldManager } from "../../managed-fields/field-manager";
import { managerName } from "../../managed-fields/managers";
import { entriesAfterScaling, ownersOfReplicas } from "../../managed-fields/scale";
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
import { mainPart, updateObject } from "../update";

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

interface Scalable extends ApiObject {
  spec?: { replicas?: number };
  status?: { replicas?: number };
}

/** Shows a workload as a Scale, and takes `spec.replicas` back from one. */
export function scaleEndpoint(services: Services, kind: Kind<Scalable>): Endpoint {
  const fields = new FieldManager(Scales, { subresource: "scale" });

  function scaleOf(object: Scalable): Scale {
    const { name, namespace, uid, resourceVersion, creationTimestamp } = object.metadata;
    return {
      kind: Scales.kind,
      apiVersion: "autoscaling/v1",
      metadata: { name, namespace, uid, resourceVersion, creationTimestamp },
      spec: { replicas: object.spec?.replicas || undefined },
      status: { replicas: object.status?.replicas ?? 0, selector: kind.scaleSelector?.(object) },
    };
  }

  const view: Kind<Scale> = {
    resource: Scales,
    viewOf: { stored: kind, fromStored: scaleOf, toStored: (scale) => scale },
    columns: COLUMNS,
  };
  const reply = (stored: StoredObject) => objectReply(view, stored);

  async function write(request: ApiRequest, options: WriteOptions, rescale: Patch<Scale>): Promise<Reply> {
    const change = (old: Scalable) => {
      const before = scaleOf(old);
      setEntries(before, ownersOfReplicas(old, apiVersionOf(Scales)));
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
      setEntries(object, entriesAfterScaling(old, scale));
      return { ...object, spec: { ...object.spec, replicas } };
    };
    const update = { part: mainPart(kind, "scale"), change, setsManagedFields: true };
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
