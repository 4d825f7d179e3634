import { join, posix } from "node:path";
import { type Container, type Pod, ResourceQuantities } from "@reddwarf/core";
import { STANDARD_PATH } from "../host/programs";
import type { Confinement, ContainerResources, ContainerSpec, Mount, Sandbox } from "../runtimes/runtime";
import type { PodContext } from "./context";
import { expandVariables } from "./environment";
import type { PodImage } from "./images";
import { simulatedEndOf } from "./simulated-end";
import { WaitingError } from "./state";
import { securityOf } from "./unsupported";
import { resolveUser } from "./user";

export interface ContainerRequest {
  readonly pod: Pod;
  readonly container: Container;
  readonly image: PodImage;
  readonly attempt: number;
  readonly crashes: number;
  readonly sandbox: Sandbox;
  /** Fires when the pod ends. */
  readonly signal: AbortSignal;
}

/** Joins what the pod says of a container with what its image says. */
export async function containerSpec(request: ContainerRequest, context: PodContext): Promise<ContainerSpec> {
  const { pod, container, image, attempt, crashes, sandbox } = request;
  const variables = new Map<string, string>();
  for (const provision of context.provisions) {
    for (const [name, value] of (await provision.variablesFor?.(request)) ?? []) variables.set(name, value);
  }
  const { user, home } = await resolveUser(securityOf(pod, container), image, context.runtime);
  const env = {
    PATH: STANDARD_PATH,
    HOME: home,
    HOSTNAME: sandbox.spec.hostname,
    ...(container.tty && { TERM: "xterm" }),
    ...image.env,
    ...Object.fromEntries(variables),
  };
  const identity = {
    name: container.name,
    attempt,
    crashes,
    image: container.image ?? "",
    imageId: image.id,
    stopSignal: container.lifecycle?.stopSignal ?? image.stopSignal ?? "SIGTERM",
  };
  const mounts: Mount[] = [];
  for (const provision of context.provisions) {
    mounts.push(...((await provision.mountsFor?.(pod, { identity, env }, sandbox)) ?? []));
  }
  return {
    identity,
    root: image.root,
    // A virtual machine runs whatever its disk boots.
    command: sandbox.spec.brand === "bhyve" ? [] : commandOf(container, image, variables),
    env,
    workingDirectory: posix.resolve("/", container.workingDir || image.workingDir || "/"),
    user,
    mounts,
    stdin: container.stdin ?? false,
    stdinOnce: container.stdinOnce ?? false,
    tty: container.tty ?? false,
    resources: resourcesOf(request, context),
    confinement: confinementOf(request, context),
    terminationMessagePath: container.terminationMessagePath,
    simulatedEnd: context.runtime.features.has("processes") ? undefined : simulatedEndOf(pod, container),
  };
}

/** `command` replaces both the image's entrypoint and its arguments; `args` only the arguments. */
export function commandOf(
  { command = [], args = [] }: Container,
  image: Pick<PodImage, "entrypoint" | "cmd">,
  variables: ReadonlyMap<string, string>,
): string[] {
  const own = [...command, ...args].map((word) => expandVariables(word, variables));
  const words = command.length > 0 ? own : [...image.entrypoint, ...(args.length > 0 ? own : image.cmd)];
  if (words.length > 0) return words;
  throw new WaitingError("CreateContainerError", "neither the container nor its image names a command");
}

function resourcesOf({ pod, container }: ContainerRequest, { node }: PodContext): ContainerResources {
  const requests = ResourceQuantities.from(container.resources?.requests);
  const limits = ResourceQuantities.from({ ...pod.spec.resources?.limits, ...container.resources?.limits });
  const share = Math.floor((1000 * requests.memoryBytes) / node.allocatable.memoryBytes);
  const scores = { Guaranteed: -997, Burstable: Math.min(Math.max(1000 - share, 3), 999), BestEffort: 1000 };
  return {
    cpuRequestMillis: requests.cpuMillis,
    cpuLimitMillis: limits.cpuMillis || undefined,
    memoryLimitBytes: limits.memoryBytes || undefined,
    oomScoreAdjustment: scores[pod.status.qosClass ?? "BestEffort"],
  };
}

function confinementOf({ pod, container }: ContainerRequest, { directory }: PodContext): Confinement {
  const security = securityOf(pod, container);
  const { type = "Unconfined", localhostProfile = "" } = security.seccompProfile ?? {};
  const file = join(directory, "seccomp", join("/", localhostProfile));
  return {
    privileged: security.privileged ?? false,
    capabilities: { add: security.capabilities?.add ?? [], drop: security.capabilities?.drop ?? [] },
    readOnlyRoot: security.readOnlyRootFilesystem ?? false,
    noNewPrivileges: security.allowPrivilegeEscalation === false,
    seccomp: ({ Unconfined: "unconfined", RuntimeDefault: "default", Localhost: { file } } as const)[type],
  };
}
