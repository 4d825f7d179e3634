import { type Credential, credentialsFor } from "../credentials";
import type { ImageFlags } from "../flags";
import { canonicalRegistry, DOCKER_HUB, type Reference } from "../reference";
import { isLoopback } from "./http";

/** One place to ask for an image, and one login to ask with. */
export interface Endpoint {
  /** The server's root, in order of preference: HTTPS, and then plain HTTP where that is allowed. */
  readonly origins: readonly string[];
  readonly repository: string;
  /** For a mirror, the registry that it stands for. */
  readonly mirrored?: string;
  readonly credential?: Credential;
  readonly mayBeInsecure: (url: URL) => boolean;
}

/** Mirrors come first. Each server gets only the logins that name it. */
export function endpointsFor(
  { registry, repository }: Reference,
  credentials: readonly Credential[],
  { registryMirrors = [], registryMirrorsOnly, insecureRegistries = [] }: ImageFlags,
): Endpoint[] {
  const isNamed = (url: URL) =>
    insecureRegistries.some((host) => new URL(`${url.protocol}//${host}`).host === url.host);

  const at = (server: URL, repository: string, mirrored?: string): Endpoint[] => {
    const isPlainMirror = server.protocol === "http:";
    const isInsecure = isPlainMirror || isLoopback(server) || isNamed(server);
    // A registry out in the world can't send us to plain ports of this host.
    const mayBeInsecure = (url: URL) =>
      isNamed(url) || (isInsecure && (url.host === server.host || isLoopback(url)));
    const origins = isInsecure && !mirrored ? [server.origin, `http://${registry}`] : [server.origin];
    const logins = credentialsFor(
      credentials,
      mirrored ? canonicalRegistry(server.host) : registry,
      repository,
    );
    const endpoint = { origins, repository, mirrored, mayBeInsecure };
    return logins.length > 0 ? logins.map((credential) => ({ ...endpoint, credential })) : [endpoint];
  };

  const mirrors = registryMirrors
    .filter((mirror) => mirror.registry === registry)
    .flatMap(({ url }) => {
      const server = new URL(url);
      const prefix = server.pathname
        .replace(/^\/v2(\/|$)/, "")
        .split("/")
        .filter(Boolean);
      return at(server, [...prefix, repository].join("/"), registry);
    });
  if (mirrors.length > 0 && registryMirrorsOnly) return mirrors;
  const host = registry === DOCKER_HUB ? "registry-1.docker.io" : registry;
  return [...mirrors, ...at(new URL(`https://${host}`), repository)];
}
