// What our signers approve by themselves, and what they sign.
import {
  type CertificateSigningRequestSpec,
  CertificateSigningRequests,
  NODE_CLIENT_SIGNER,
} from "@reddwarf/core";
import type { Subject } from "@reddwarf/daemon";
import { accessTo } from "../access";
import type { Authorizer } from "../authorizer";
import { MASTERS_GROUP, nodeNameOf } from "../user";

export const OUR_SIGNERS = ["kubernetes.io/kube-apiserver-client", NODE_CLIENT_SIGNER];

const CLIENT_USAGES = ["client auth", "digital signature", "key encipherment"];

/** Why this request can't be signed, even if it is approved. */
export function obstacleToSigning(
  { signerName, usages = [] }: CertificateSigningRequestSpec,
  { commonName: username, organizations: groups }: Subject,
): string | undefined {
  if (!usages.includes("client auth") || !usages.every((usage) => CLIENT_USAGES.includes(usage)))
    return "the usages must be client auth, with no others but digital signature and key encipherment";
  if (!username) return "the subject needs a common name, which is the user's name";
  if (groups.includes(MASTERS_GROUP)) return `no certificate is issued for the group ${MASTERS_GROUP}`;
  if (signerName === NODE_CLIENT_SIGNER && !(groups.length === 1 && nodeNameOf({ username, groups })))
    return "the subject must be O=system:nodes, CN=system:node:NAME";
  return undefined;
}

/** A node's request needs no administrator, if RBAC lets its author obtain any node's certificate or renew its own. */
export function isPreapproved(
  authorizer: Authorizer,
  spec: CertificateSigningRequestSpec,
  subject: Subject,
): boolean {
  if (spec.signerName !== NODE_CLIENT_SIGNER || obstacleToSigning(spec, subject)) return false;
  const { username = "", groups = [] } = spec;
  const may = (subresource: string) =>
    authorizer.allows(
      { username, groups },
      { ...accessTo("create", CertificateSigningRequests), subresource },
    );
  return may("nodeclient") || (username === subject.commonName && may("selfnodeclient"));
}
