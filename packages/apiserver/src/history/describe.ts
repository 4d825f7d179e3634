// A change in a person's terms: who, and what in one line.
import { type ApiObject, type FieldChange, fieldChanges, type Json, MASK } from "@reddwarf/core";
import { serviceAccountNamed } from "../auth/user";

const PEOPLES_TOOLS = /^(kubectl|helm|k9s|reddwarf|reddwarf-dashboard|mozilla)(\/|$)/i;
const BOOKKEEPING = /^metadata\.(annotations\.kubectl\.kubernetes\.io\/last-applied-configuration$)/;
const [FIELDS_MAX, VALUE_LENGTH_MAX] = [3, 48];

export function authorOf(author: string): { user: string; client: string; isByPerson: boolean } {
  const split = author.lastIndexOf("\n");
  const [user, client] = split < 0 ? [author, ""] : [author.slice(0, split), author.slice(split + 1)];
  const isByPerson = serviceAccountNamed(user) ? PEOPLES_TOOLS.test(client) : !isDaemon(user, client);
  return { user, client, isByPerson };
}

/** A simulated fleet and the benchmarks work with a person's credentials. */
function isDaemon(user: string, client: string): boolean {
  return (
    /^system:(apiserver$|node:|bootstrap:|reddwarf-|kube-)/.test(user) ||
    /^reddwarf-(simulate|bench)\b/.test(client)
  );
}

export function summaryOf(before: ApiObject | undefined, after: ApiObject | undefined): string {
  if (!before || !after) return before ? "deleted" : "created";
  if (after.metadata.deletionTimestamp && !before.metadata.deletionTimestamp) return "deletion requested";
  const all = fieldChanges(content(before), content(after));
  const changes = all.filter(({ path }) => !BOOKKEEPING.test(path));
  if (changes.length === 0) return "only the record of who set which field";
  // What someone asked for says more than what followed from it.
  changes.sort((a, b) => Number(a.path.startsWith("status")) - Number(b.path.startsWith("status")));
  const more = changes.length > FIELDS_MAX ? [`and ${changes.length - FIELDS_MAX} more`] : [];
  return [...changes.slice(0, FIELDS_MAX).map(inWords), ...more].join(", ");
}

function content({
  metadata: { resourceVersion, generation, managedFields, ...metadata },
  ...rest
}: ApiObject): Json {
  return { metadata, ...rest } as unknown as Json;
}

function inWords({ path, before, after }: FieldChange): string {
  const [was, is] = [briefly(before), briefly(after)];
  if (after === undefined) return `${path} removed`;
  if (before === undefined) return is === undefined ? `${path} added` : `${path}: ${is}`;
  return was === undefined || is === undefined ? `${path} changed` : `${path}: ${was} → ${is}`;
}

function briefly(value: Json | undefined): string | undefined {
  if (value === undefined || typeof value === "object") return undefined;
  const text = String(value);
  const isPlain = text.length <= VALUE_LENGTH_MAX && !text.startsWith(MASK) && !/\p{C}/u.test(text);
  return isPlain ? text || '""' : undefined;
}
