import type { ContainerRequest } from "./container-spec";
import type { PodContext } from "./context";

/** The variables that a container's spec gives it. Those of its image lie under them. */
export function containerEnvironment(
  { container }: ContainerRequest,
  _context: PodContext,
): Promise<Map<string, string>> {
  const variables = new Map<string, string>();
  for (const { name, value = "", valueFrom } of container.env ?? []) {
    if (!valueFrom) variables.set(name, expandVariables(value, variables));
  }
  return Promise.resolve(variables);
}

/** Replaces `$(NAME)`. An unknown name stays as it is, and `$$` is one `$`. */
export function expandVariables(text: string, variables: ReadonlyMap<string, string>): string {
  // The optional ")" takes an unclosed reference whole, so that many of them cost one pass.
  return text.replace(/\$\$|\$\(([^)]*)(\)?)/g, (match, name?: string, closing?: string) => {
    if (name === undefined) return "$";
    return closing ? (variables.get(name) ?? match) : match.replaceAll("$$", "$");
  });
}
