import type { AuditRecord } from "../audit/record";
import type { Pass } from "../auth/gate";
import { decodeBody } from "../codec/decode";
import type { ApiRequest, Body } from "../rest/request";
import type { StructSchema } from "../schema/table";
import { mediaTypeOf, readBody } from "./body";
import type { Exchange } from "./exchange";
import type { ResourceUrl } from "./resource-url";

export interface Asked extends Pick<Exchange, "request" | "query" | "warnings"> {
  /** For an item of a batch: what stands in for the request's body. */
  readonly item?: Body;
}

const USER_AGENT_LENGTH_MAX = 256;

/** A request as its handler sees it. The body is read only if that asks for it. */
export function apiRequest(
  { request, query, warnings, item }: Asked,
  { user, login }: Pass,
  { namespace, name }: ResourceUrl,
  audit: AuditRecord | undefined,
): ApiRequest {
  const contentType = mediaTypeOf(request);
  let received: Promise<Buffer> | undefined;
  const read = async (struct?: StructSchema) => {
    const bytes = await (received ??= readBody(request));
    if (bytes.length === 0) return undefined;
    return decodeBody(bytes, contentType, struct, query.get("fieldValidation") !== "Ignore");
  };
  return {
    user,
    userAgent: login.client ?? request.headers["user-agent"]?.slice(0, USER_AGENT_LENGTH_MAX) ?? "",
    warnings,
    auditAnnotations: audit?.annotations,
    namespace,
    name,
    query,
    contentType,
    async body(struct) {
      const body = item ?? (await read(struct));
      if (body) audit?.received(body.value);
      return body;
    },
  };
}
