import { text } from "node:stream/consumers";
import { allContainers, Nodes, type Pod, Pods, StatusError } from "@reddwarf/core";
import type { Kind } from "../../kinds/kind";
import { fromStored, lookUp } from "../../kinds/storage";
import type { AgentConnector } from "../agent-connector";
import { badRequest, notFound } from "../errors";
import { getObject } from "../object-handlers";
import { integerParameter, switchParameter, validateOptions } from "../options";
import type { Endpoint, Handler } from "../request";
import type { Services } from "../services";

const SWITCHES = ["follow", "previous", "timestamps"];
const MINIMUMS = { tailLines: 0, sinceSeconds: 1, limitBytes: 1 };
const REASONS: Readonly<Record<number, string>> = { 400: "BadRequest", 404: "NotFound" };

/** Passes a container's log through from its node. */
export function logEndpoint(services: Services, podKind: Kind<Pod>, agents: AgentConnector): Endpoint {
  const get: Handler = async (request) => {
    const parameters = logParameters(request.query);
    const pod = fromStored(podKind, await getObject(services, podKind, request));
    const container = chooseContainer(pod, request.query.get("container"));
    const { nodeName } = pod.spec;
    if (!nodeName) throw badRequest(`pod ${request.name} is not on a node yet`);
    const node = lookUp(services.store, Nodes, { name: nodeName });
    if (!node) throw notFound(Nodes, nodeName);

    const answer = await agents.get(
      node,
      `/containerLogs/${request.namespace ?? ""}/${request.name}/${container}?${String(parameters)}`,
    );
    const code = answer.statusCode ?? 500;
    if (code === 200) return { type: "text", stream: answer };
    throw new StatusError(
      REASONS[code] ? code : 500,
      REASONS[code] ?? "InternalError",
      (await text(answer)).trim(),
    );
  };
  return { resource: Pods, subresource: "log", handlers: { get } };
}

function logParameters(query: URLSearchParams): URLSearchParams {
  const parameters = new URLSearchParams(
    SWITCHES.filter((name) => switchParameter(query, name)).map((name): [string, string] => [name, "true"]),
  );
  const sinceTime = query.get("sinceTime");
  if (sinceTime) parameters.set("sinceTime", sinceTime);
  validateOptions("PodLogOptions", (root) => {
    for (const [name, minimum] of Object.entries(MINIMUMS)) {
      const value = integerParameter(query, name);
      if (value === undefined) continue;
      if (value < minimum) root.at(name).invalid(value, `must be at least ${minimum}`);
      parameters.set(name, String(value));
    }
    if (sinceTime && parameters.has("sinceSeconds"))
      root.at("sinceTime").forbidden("cannot be given with sinceSeconds");
  });
  return parameters;
}

export function chooseContainer({ metadata, spec }: Pod, asked: string | null): string {
  const names = [...allContainers(spec), ...(spec.ephemeralContainers ?? [])].map(({ name }) => name);
  const chosen = asked || (spec.containers.length === 1 ? spec.containers[0]?.name : undefined);
  if (chosen && names.includes(chosen)) return chosen;
  const problem = chosen ? `has no container ${chosen}` : "needs a container's name";
  throw badRequest(`pod ${metadata.name} ${problem}: choose one of ${names.join(", ")}`);
}
