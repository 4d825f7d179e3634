import { allContainers, type Node, Nodes, type Pod } from "@reddwarf/core";
import { lookUp } from "../../kinds/storage";
import { badRequest, notFound } from "../errors";
import type { Services } from "../services";

export function nodeOf({ store }: Services, { metadata, spec: { nodeName } }: Pod): Node {
  if (!nodeName) throw badRequest(`pod ${metadata.name} is not on a node yet`);
  const node = lookUp(store, Nodes, { name: nodeName });
  if (!node) throw notFound(Nodes, nodeName);
  return node;
}

export function chooseContainer({ metadata, spec }: Pod, asked: string | null): string {
  const names = [...allContainers(spec), ...(spec.ephemeralContainers ?? [])].map(({ name }) => name);
  const chosen = asked || (spec.containers.length === 1 ? spec.containers[0]?.name : undefined);
  if (chosen && names.includes(chosen)) return chosen;
  const problem = chosen ? `has no container ${chosen}` : "needs a container's name";
  throw badRequest(`pod ${metadata.name} ${problem}: choose one of ${names.join(", ")}`);
}
