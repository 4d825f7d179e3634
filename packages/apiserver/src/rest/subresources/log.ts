import { type Pod, Pods } from "@reddwarf/core";
import type { Kind } from "../../kinds/kind";
import { fromStored } from "../../kinds/storage";
import type { AgentConnector } from "../agent-connector";
import { getObject } from "../object-handlers";
import { integerParameter, switchParameter, validateOptions } from "../options";
import type { Endpoint, Handler } from "../request";
import type { Services } from "../services";
import { chooseContainer, nodeOf } from "./pod-location";

const SWITCHES = ["follow", "previous", "timestamps"];
const MINIMUMS = { tailLines: 0, sinceSeconds: 1, limitBytes: 1 };

/** Passes a container's log through from its node. */
export function logEndpoint(services: Services, podKind: Kind<Pod>, agents: AgentConnector): Endpoint {
  const get: Handler = async (request) => {
    const parameters = logParameters(request.query);
    const pod = fromStored(podKind, await getObject(services, podKind, request));
    const container = chooseContainer(pod, request.query.get("container"));
    if (!pod.spec.nodeName) return { type: "nothing" };
    const path = `/containerLogs/${request.namespace ?? ""}/${request.name}/${container}?${String(parameters)}`;
    return { type: "text", stream: await agents.get(nodeOf(services, pod), path) };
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
