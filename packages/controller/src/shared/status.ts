import { type ControllerContext, ignoreNotFound } from "@reddwarf/client";
import { type ApiObject, jsonEqual, type Resource } from "@reddwarf/core";

/** Writes a status unless the object has it already, and ends when the cache shows it. */
export async function writeStatus<T extends ApiObject & { status: object }>(
  resource: Resource<T>,
  object: T,
  status: T["status"],
  { client, watchSet }: ControllerContext,
): Promise<void> {
  if (jsonEqual(status, object.status)) return;
  const written = await client.updateStatus(resource, { ...object, status }).catch(ignoreNotFound);
  await watchSet.watch(resource).shows(written);
}
