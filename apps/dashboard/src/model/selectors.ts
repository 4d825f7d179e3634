/** A field selector. The names of roles, for one, may hold the characters that it gives a meaning. */
export function fieldsEqual(fields: Readonly<Record<string, string>>): string {
  return Object.entries(fields)
    .map(([field, value]) => `${field}=${value.replace(/[\\,=]/g, "\\$&")}`)
    .join();
}

/** What the filter box does: a text passes if it holds each of the words, in any case and order. */
export function matcherFor(filter: string): (text: string) => boolean {
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => words.every((word) => text.toLowerCase().includes(word));
}
