import { CertificateSigningRequests } from "@reddwarf/core";
import { Sessions } from "../dashboard/sessions";
import { signingRequestKind } from "../kinds/certificates/signing-request";
import { approvalPart } from "../kinds/certificates/status";
import { partHandlers } from "../rest/object-handlers";
import type { Endpoint } from "../rest/request";
import type { Services } from "../rest/services";
import type { Credentials } from "../setup/credentials";
import { Authenticator } from "./authenticator";
import { Gate } from "./gate";
import { accessReviewEndpoints } from "./reviews/access-reviews";
import { identityReviewEndpoints } from "./reviews/identity-reviews";
import { readTokenFile } from "./tokens/static-tokens";
import { TokenKey } from "./tokens/token-key";
import { tokenRequestEndpoint } from "./tokens/token-request";
import { Tokens } from "./tokens/tokens";
import { MASTERS_GROUP, type User } from "./user";

const ADMIN: User = { username: "admin", groups: [MASTERS_GROUP] };

export interface Auth {
  readonly gate: Gate;
  readonly sessions: Sessions;
  /** Tokens, reviews and approvals. */
  readonly endpoints: readonly Endpoint[];
  /** To be served as JSON, by path. */
  readonly documents: Readonly<Record<string, object>>;
}

export async function assembleAuth(
  services: Services,
  credentials: Credentials,
  tokenFile?: string,
): Promise<Auth> {
  const { store, authorizer } = services;
  const [staticTokens, adminToken, privateKey] = await Promise.all([
    readTokenFile(tokenFile),
    credentials.adminToken(),
    credentials.tokenKey(),
  ]);
  const key = new TokenKey(privateKey);
  const tokens = new Tokens(store, key, [...staticTokens, [adminToken, ADMIN]]);
  const sessions = new Sessions(store, key, tokens);
  const approval = partHandlers(services, signingRequestKind, approvalPart);
  return {
    gate: new Gate(store, new Authenticator(tokens, sessions), authorizer),
    sessions,
    endpoints: [
      tokenRequestEndpoint(services, key),
      ...identityReviewEndpoints(store, tokens),
      ...accessReviewEndpoints(services),
      { resource: CertificateSigningRequests, subresource: "approval", handlers: approval },
    ],
    documents: key.documents(),
  };
}
