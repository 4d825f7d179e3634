// exec, attach and portforward. The request is checked here, and the node's agent speaks the protocol.
import { isPodFinished, type JsonObject, type Pod, Pods, type Resource } from "@reddwarf/core";
import type { Kind } from "../../kinds/kind";
import { fromStored } from "../../kinds/storage";
import type { AgentConnector } from "../agent-connector";
import { badRequest } from "../errors";
import { getObject } from "../object-handlers";
import { switchParameter } from "../options";
import type { ApiRequest, Endpoint, Handler } from "../request";
import type { Services } from "../services";
import { chooseContainer, nodeOf } from "./pod-location";

interface Session {
  readonly optionsKind: string;
  /** Checks the options, and says where on the agent they lead. `podPath` is `<namespace>/<name>/<uid>`. */
  agentPath(podPath: string, pod: Pod, query: URLSearchParams): string;
}

/** The API's names for the streams, and the kubelet's. */
const STREAMS = { stdin: "input", stdout: "output", stderr: "error" };

const SESSIONS: Readonly<Record<string, Session>> = {
  exec: {
    optionsKind: "PodExecOptions",
    agentPath(podPath, pod, query) {
      const parameters = streamParameters(query);
      for (const word of query.getAll("command")) parameters.append("command", word);
      if (!parameters.get("command")) throw badRequest("a command is needed");
      return `/exec/${podPath}/${chooseContainer(pod, query.get("container"))}?${String(parameters)}`;
    },
  },
  attach: {
    optionsKind: "PodAttachOptions",
    agentPath: (podPath, pod, query) =>
      `/attach/${podPath}/${chooseContainer(pod, query.get("container"))}?${String(streamParameters(query))}`,
  },
  portforward: {
    optionsKind: "PodPortForwardOptions",
    agentPath(podPath, _pod, query) {
      const ports = query.getAll("ports").flatMap((list) => list.split(","));
      const wrong = ports.find((port) => !/^[1-9]\d*$/.test(port) || Number(port) > 65_535);
      if (wrong !== undefined) throw badRequest(`${JSON.stringify(wrong)} is not a port from 1 to 65535`);
      return `/portForward/${podPath}${ports.length > 0 ? `?port=${ports.join()}` : ""}`;
    },
  },
};

/** A WebSocket can only begin with a GET, but whoever may only read must not get into a pod by that. */
export function opensSession({
  group,
  plural,
  subresource = "",
}: {
  group: string;
  plural: string;
  subresource?: string;
}): boolean {
  return group === Pods.group && plural === Pods.plural && Object.hasOwn(SESSIONS, subresource);
}

export function sessionEndpoints(services: Services, podKind: Kind<Pod>, agents: AgentConnector): Endpoint[] {
  return Object.entries(SESSIONS).map(([subresource, session]) => {
    const body = { ...Pods, kind: session.optionsKind };
    const handler: Handler = async (request) => {
      const query = services.hooks.isIdle
        ? request.query
        : await admitted(services, request, subresource, body);
      const pod = fromStored(podKind, await getObject(services, podKind, request));
      const { namespace = "", name, uid } = pod.metadata;
      const path = session.agentPath(`${namespace}/${name}/${uid}`, pod, query);
      if (isPodFinished(pod)) throw badRequest(`pod ${name} has finished`);
      const node = nodeOf(services, pod);
      return { type: "upgrade", open: (headers) => agents.upgrade(node, path, headers) };
    };
    return {
      resource: Pods,
      subresource,
      body,
      hasNoSchema: true,
      handlers: { get: handler, create: handler },
    };
  });
}

/** Shows the options to webhooks and policies as an object, and resolves with them as they are to be used. */
async function admitted(
  { hooks }: Services,
  request: ApiRequest,
  subresource: string,
  body: Resource,
): Promise<URLSearchParams> {
  const { user, userAgent, warnings, namespace, name, query } = request;
  const isForward = subresource === "portforward";
  const ports = query.getAll("ports").flatMap((list) => list.split(",").map(Number));
  const command = subresource === "exec" ? query.getAll("command") : [];
  const switches = [...Object.keys(STREAMS), "tty"].filter(
    (key) => !isForward && switchParameter(query, key),
  );
  const object: JsonObject = {
    kind: body.kind,
    apiVersion: "v1",
    ...Object.fromEntries(switches.map((key) => [key, true])),
    container: (!isForward && query.get("container")) || undefined,
    command: command.length > 0 ? command : undefined,
    ports: isForward && ports.length > 0 ? ports : undefined,
  };
  // A session has no dry run, so a webhook must never be told that this is one.
  const options = {
    user,
    userAgent,
    warnings,
    dryRun: false,
    fieldValidation: "Warn",
    fieldManager: undefined,
  } as const;
  const review = {
    operation: "CONNECT",
    resource: Pods,
    subresource,
    body,
    namespace,
    name,
    options,
  } as const;
  const result = await hooks.review({ ...review, object, conform: (patched) => patched });
  if (result === object) return query;
  return new URLSearchParams(
    Object.entries(result).flatMap(([key, values]) =>
      [values]
        .flat()
        .flatMap((value): [string, string][] =>
          typeof value === "object" || value === undefined ? [] : [[key, String(value)]],
        ),
    ),
  );
}

function streamParameters(query: URLSearchParams): URLSearchParams {
  const parameters = new URLSearchParams();
  for (const [name, onAgent] of Object.entries(STREAMS))
    if (switchParameter(query, name)) parameters.set(onAgent, "1");
  if (parameters.size === 0) throw badRequest("one of stdin, stdout and stderr is needed");
  if (switchParameter(query, "tty")) parameters.set("tty", "1");
  return parameters;
}
