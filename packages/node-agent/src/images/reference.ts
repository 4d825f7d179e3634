import { isDigest } from "./digest";
import { ImageError, quote } from "./errors";

/** An image's name with Docker's defaults filled in. */
export interface Reference {
  readonly registry: string;
  readonly repository: string;
  /** A tag, or a digest. Of a name that has both, the digest decides. */
  readonly version: string;
}

export const DOCKER_HUB = "docker.io";
const DOCKER_HUB_ALIASES = ["index.docker.io", "registry-1.docker.io"];
const NAME_LENGTH_MAX = 255;

const HOST = /^(?:[a-z0-9]+(?:(?:\.|-+)[a-z0-9]+)*|\[[0-9a-f:]+\])(?::\d{1,5})?$/i;
const PATH_COMPONENT = /^[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*$/;
const TAG = /^\w[\w.-]{0,127}$/;

export function isRegistryHost(text: string): boolean {
  return HOST.test(text) && URL.canParse(`https://${text}`);
}

export function canonicalRegistry(host: string): string {
  const lower = host.toLowerCase();
  return DOCKER_HUB_ALIASES.includes(lower) ? DOCKER_HUB : lower;
}

export function parseReference(text: string): Reference {
  const refuse = (problem: string) =>
    new ImageError(`${quote(text)} is no image name: ${problem}`, "InvalidImageName");
  if (text.includes("://")) throw refuse("leave out the scheme");
  const [, name = "", tag = "latest", digest] = /^([^@]*?)(?::([^:/@\]]*))?(?:@(.*))?$/s.exec(text) ?? [];
  if (name.length > NAME_LENGTH_MAX) throw refuse(`it is longer than ${NAME_LENGTH_MAX} characters`);
  if (!TAG.test(tag)) throw refuse("a tag has up to 128 letters, digits, dots, dashes and underscores");
  if (digest !== undefined && !isDigest(digest)) throw refuse("a digest is sha256: and 64 hex digits");

  const [first = "", ...rest] = name.split("/");
  const namesRegistry = rest.length > 0 && (/[.:A-Z]/.test(first) || first === "localhost");
  if (namesRegistry && !isRegistryHost(first)) throw refuse(`${quote(first)} is no host`);
  const registry = namesRegistry ? canonicalRegistry(first) : DOCKER_HUB;
  const path = namesRegistry ? rest : [first, ...rest];
  if (!path.every((component) => PATH_COMPONENT.test(component))) {
    throw refuse("a repository has lower-case letters and digits, with . _ - or / between them");
  }
  if (registry === DOCKER_HUB && path.length === 1) path.unshift("library");
  return { registry, repository: path.join("/"), version: digest ?? tag };
}

export function formatReference({ registry, repository, version }: Reference): string {
  return `${registry}/${repository}${isDigest(version) ? "@" : ":"}${version}`;
}
