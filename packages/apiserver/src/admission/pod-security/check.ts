import {
  allContainers,
  type Container,
  type PodSecurityContext,
  type PodTemplateSpec,
  type SecurityContext,
} from "@reddwarf/core";

/** One rule of a Pod Security Standard. */
export interface Check {
  /** The rule's short name in messages, the same as in Kubernetes. */
  readonly reason: string;
  /** The minor version of Kubernetes that brought it in. */
  readonly since?: number;
  /** The reason of a baseline check that this one includes. */
  readonly replaces?: string;
  /** What is wrong with the pod under the standard of that minor version. */
  faults(pod: PodTemplateSpec, minor: number): string[];
}

/** A fault, or nothing. */
type Found = string | false | undefined;

export function inContainers({ spec }: PodTemplateSpec, find: (container: Container) => Found): string[] {
  return [...allContainers(spec), ...(spec.ephemeralContainers ?? [])].flatMap((container) => {
    const fault = find(container);
    return fault ? `container "${container.name}" ${fault}` : [];
  });
}

/** For the settings that both the pod's security context and its containers' have. */
export function inContexts(
  pod: PodTemplateSpec,
  find: (context: SecurityContext | PodSecurityContext) => Found,
): string[] {
  const fault = find(pod.spec.securityContext ?? {});
  const ofContainers = inContainers(pod, ({ securityContext = {} }) => find(securityContext));
  return fault ? [`the pod ${fault}`, ...ofContainers] : ofContainers;
}

/** Names those of `values` that are not allowed, after `verb`. */
export function strays(verb: string, values: readonly string[] = [], allowed: readonly string[]): Found {
  const others = values.filter((value) => !allowed.includes(value));
  return others.length > 0 && `${verb} ${others.join(", ")}`;
}
