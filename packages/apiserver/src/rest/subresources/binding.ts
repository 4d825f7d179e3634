import {
  BINDING_BATCH_SIZE_MAX,
  type Binding,
  BindingBatches,
  Bindings,
  checkDnsSubdomain,
  isJsonObject,
  type Json,
  type Pod,
  type PodBinding,
  Pods,
  type Status,
  StatusError,
  timestamp,
  withCondition,
} from "@reddwarf/core";
import { creationOf } from "../../admission/hooks/attempts";
import { authorize } from "../../auth/authorizer";
import { convert } from "../../kinds/convert";
import type { Kind } from "../../kinds/kind";
import { fromStored } from "../../kinds/storage";
import { Field } from "../../validation/field";
import { validateAnnotations } from "../../validation/metadata";
import { matchUrl, readObject, requireBody } from "../decode";
import { checkPreconditions } from "../delete";
import { badRequest, conflict, invalid, notFound } from "../errors";
import { type WriteOptions, writeOptions } from "../options";
import { type Endpoint, type Handler, successReply } from "../request";
import { type Services, transact } from "../services";

interface Bind extends PodBinding {
  readonly targetKind?: string;
  readonly resourceVersion?: string;
  readonly annotations?: Record<string, string>;
}

type Route = Parameters<typeof creationOf<Binding>>[0];

/** A batch must not become more calls than a webhook may be given. */
const REVIEWS_AT_ONCE = 64;
const OF_POD: Route = { resource: Pods, subresource: "binding", body: Bindings };

/** The three ways to put a pod on a node: `pods/binding`, the older `bindings`, and our batches. */
export function bindingEndpoints(services: Services, podKind: Kind<Pod>): Endpoint[] {
  async function bind(binding: Bind, options: WriteOptions): Promise<void> {
    const { name, uid, resourceVersion, nodeName, annotations } = binding;
    validateBinding(binding);
    await transact(services, podKind, binding, options, (current) => {
      if (!current) throw notFound(Pods, name);
      const pod = fromStored(podKind, current);
      checkPreconditions(Pods, pod, { uid, resourceVersion });
      const obstacle = obstacleToBinding(pod);
      if (obstacle) throw conflict({ ...Pods, plural: "pods/binding" }, name, `pod ${name} ${obstacle}`);
      pod.spec.nodeName = nodeName;
      if (annotations) pod.metadata.annotations = { ...pod.metadata.annotations, ...annotations };
      pod.status.nominatedNodeName = undefined;
      pod.status.conditions = withCondition(pod.status.conditions, SCHEDULED, timestamp());
      return { op: "put", object: pod };
    });
  }

  async function admitAndBind(route: Route, given: Binding, options: WriteOptions): Promise<void> {
    const binding = await services.hooks.review(creationOf(route, given, options));
    const { name, namespace = "", uid, resourceVersion, annotations } = binding.metadata;
    const { kind: targetKind, name: nodeName = "" } = binding.target;
    await bind({ name, namespace, uid, resourceVersion, annotations, targetKind, nodeName }, options);
  }

  const bindOne =
    (route: Route): Handler =>
    async (request) => {
      const options = writeOptions(request, "CreateOptions");
      const binding = await readObject(request, Bindings, options);
      matchUrl(binding, request);
      await admitAndBind(route, binding, options);
      return successReply(201, { code: 201 });
    };

  const bindMany: Handler = async (request) => {
    const options = writeOptions(request, "CreateOptions");
    const right = { verb: "create", group: "", resource: "pods", subresource: "binding" };
    const bindsAny = services.authorizer.allows(request.user, right);
    const attempt = async ({ namespace, name, uid, nodeName }: PodBinding): Promise<Status | null> => {
      try {
        if (!bindsAny) authorize(services.authorizer, request.user, { ...right, namespace, name });
        if (services.hooks.isIdle) await bind({ namespace, name, uid, nodeName }, options);
        else {
          const binding = { metadata: { namespace, name, uid }, target: { kind: "Node", name: nodeName } };
          await admitAndBind(OF_POD, convert(Bindings, binding), options);
        }
        return null;
      } catch (error) {
        if (error instanceof StatusError) return error.toStatus();
        throw error;
      }
    };
    const bindings = bindingsIn((await requireBody(request)).value);
    const atOnce = services.hooks.isIdle ? bindings.length : REVIEWS_AT_ONCE;
    const failures = [];
    for (let at = 0; at < bindings.length; at += atOnce)
      failures.push(...(await Promise.all(bindings.slice(at, at + atOnce).map(attempt))));
    return {
      type: "json",
      code: 201,
      value: { kind: BindingBatches.kind, apiVersion: "reddwarf.io/v1alpha1", failures },
    };
  };

  return [
    { ...OF_POD, handlers: { create: bindOne(OF_POD) } },
    { resource: Bindings, handlers: { create: bindOne({ resource: Bindings, body: Bindings }) } },
    { resource: BindingBatches, handlers: { create: bindMany } },
  ];
}

// Kubernetes writes the unset time as null.
const SCHEDULED = { type: "PodScheduled", status: "True", lastProbeTime: null as unknown as undefined };

function obstacleToBinding({ metadata, spec }: Pod): string | undefined {
  if (metadata.deletionTimestamp) return "is being deleted";
  if (spec.nodeName) return `is already assigned to node "${spec.nodeName}"`;
  return spec.schedulingGates?.length ? "still has scheduling gates" : undefined;
}

function validateBinding({ name, targetKind = "Node", nodeName, annotations }: Bind): void {
  const causes = Field.collect((root) => {
    const target = root.at("target");
    if (targetKind !== "Node") target.at("kind").notSupported(targetKind, ["Node"]);
    if (nodeName) target.at("name").check(nodeName, checkDnsSubdomain);
    else target.at("name").required();
    validateAnnotations(annotations, root.at("metadata").at("annotations"));
  });
  if (causes.length > 0) throw invalid(Bindings, name, causes);
}

function bindingsIn(batch: Json): PodBinding[] {
  const bindings = isJsonObject(batch) ? batch.bindings : undefined;
  if (!Array.isArray(bindings) || bindings.length > BINDING_BATCH_SIZE_MAX) {
    throw badRequest(`bindings must be a list of at most ${BINDING_BATCH_SIZE_MAX}`);
  }
  return bindings.map((binding, index) => {
    const { namespace, name, uid, nodeName } = isJsonObject(binding) ? binding : {};
    const isName = (text: unknown): text is string => typeof text === "string" && !text.includes("/");
    if (isName(namespace) && isName(name) && isName(nodeName) && (uid === undefined || isName(uid)))
      return { namespace, name, uid, nodeName };
    throw badRequest(`bindings[${index}] needs a namespace, a name and a nodeName`);
  });
}
