/** Replaces `$(NAME)`. An unknown name stays as it is, and `$$` is one `$`. */
export function expandVariables(text: string, variables: Pick<ReadonlyMap<string, string>, "get">): string {
  // The optional ")" takes an unclosed reference whole, so that many of them cost one pass.
  return text.replace(/\$\$|\$\(([^)]*)(\)?)/g, (match, name?: string, closing?: string) => {
    if (name === undefined) return "$";
    return closing ? (variables.get(name) ?? match) : match.replaceAll("$$", "$");
  });
}
