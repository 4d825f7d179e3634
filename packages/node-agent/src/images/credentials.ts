import type { Secret } from "@reddwarf/core";
import { ImageError, quote } from "./errors";
import { canonicalRegistry } from "./reference";

export interface Credential {
  /** A host, perhaps with `*` in its labels, a port and the start of a repository: `*.example.com/team`. */
  readonly scope: string;
  readonly username: string;
  readonly password: string;
  /** An OAuth refresh token, which stands in for the password. */
  readonly identityToken?: string;
}

/** The logins in a pull Secret. A Secret of another type has none. Throws if it is malformed. */
export function credentialsFromSecret({ metadata, type, data }: Secret): Credential[] {
  if (type !== "kubernetes.io/dockerconfigjson" && type !== "kubernetes.io/dockercfg") return [];
  const key = type.replace("kubernetes.io/", ".");
  const text = Buffer.from(data?.[key] ?? "", "base64").toString();
  return parseDockerConfig(text, `${key} of Secret ${metadata.name}`);
}

/** Reads Docker's config.json, or the older .dockercfg, which is its `auths` alone. */
export function parseDockerConfig(text: string, origin: string): Credential[] {
  let config: Record<string, unknown>;
  try {
    config = fieldsOf(JSON.parse(text));
  } catch {
    // The parser's own message would quote the passwords.
    throw new ImageError(`${origin} is not valid JSON`);
  }
  return Object.entries(fieldsOf(config.auths ?? config)).flatMap(([server, entry]) => {
    const field = (name: string) => {
      const value = fieldsOf(entry)[name];
      return typeof value === "string" && value !== "" ? value : undefined;
    };
    const [auth, identityToken] = [field("auth"), field("identitytoken")];
    const [, username = field("username") ?? "", password = field("password") ?? ""] =
      /^(.*?):(.*)$/s.exec(Buffer.from(auth ?? "", "base64").toString()) ?? [];
    if (username || password || identityToken) {
      return [{ scope: scopeOf(server), username, password, identityToken }];
    }
    if (auth)
      throw new ImageError(`in ${origin}, the auth of ${quote(server)} is not base64 of USER:PASSWORD`);
    return [];
  });
}

function fieldsOf(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value !== null ? (value as Record<string, unknown>) : {};
}

/** Servers are often written as URLs, such as https://index.docker.io/v1/. */
function scopeOf(server: string): string {
  const [host = "", ...path] = server.replace(/^https?:\/\//, "").split("/");
  if (path[0] === "v1" || path[0] === "v2") path.shift();
  return [canonicalRegistry(host), ...path.filter(Boolean)].join("/");
}

/** The logins that apply to a repository, the most specific first. */
export function credentialsFor(all: readonly Credential[], host: string, repository: string): Credential[] {
  const specificity = ({ scope }: Credential) => scope.replaceAll("*", "").length;
  return all
    .filter(({ scope }) => {
      const [pattern = "", ...path] = scope.split("/");
      const components = repository.split("/");
      return matchesHost(pattern, host) && path.every((component, at) => component === components[at]);
    })
    .sort((a, b) => specificity(b) - specificity(a));
}

/** A `*` stays within one label, and never stands for a port. */
function matchesHost(pattern: string, host: string): boolean {
  const separators = (text: string) => text.replace(/[^.:]/g, "");
  const labels = host.split(/[.:]/);
  return (
    separators(pattern) === separators(host) &&
    pattern.split(":")[1] === host.split(":")[1] &&
    pattern.split(/[.:]/).every((glob, at) => matchesLabel(glob, labels[at] ?? ""))
  );
}

/** Without a regular expression, which a pattern of many stars could keep busy for ever. */
function matchesLabel(glob: string, label: string): boolean {
  const [head = "", ...parts] = glob.split("*");
  const tail = parts.pop();
  if (tail === undefined) return glob === label;
  let at = head.length;
  for (const part of parts) {
    const found = label.indexOf(part, at);
    if (found < 0) return false;
    at = found + part.length;
  }
  return label.startsWith(head) && label.slice(at).endsWith(tail);
}
