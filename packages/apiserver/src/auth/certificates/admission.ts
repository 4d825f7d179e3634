import {
  type CertificateSigningRequest,
  CertificateSigningRequests,
  jsonEqual,
  NODE_CLIENT_SIGNER,
} from "@reddwarf/core";
import { readSigningRequest } from "@reddwarf/daemon";
import type { AdmissionPlugin } from "../../admission/admission";
import { pemOf } from "../../kinds/certificates/signing-request";
import { forbidden, invalid } from "../../rest/errors";
import { Field } from "../../validation/field";
import { accessTo } from "../access";
import type { Authorizer } from "../authorizer";
import { MASTERS_GROUP, nodeNameOf, type User, userInfoOf } from "../user";
import { OUR_SIGNERS } from "./policy";

const SIGNERS = { group: CertificateSigningRequests.group, plural: "signers" };

/** Records who asks for a certificate, and lets only those approve or sign who may do so for its signer. */
export function signingRequests(authorizer: Authorizer): AdmissionPlugin {
  function requireRight(
    verb: "approve" | "sign",
    user: User,
    { metadata, spec }: CertificateSigningRequest,
  ): void {
    const names = [spec.signerName, spec.signerName.replace(/\/.*/, "/*")];
    if (names.some((name) => authorizer.allows(user, accessTo(verb, SIGNERS, { name })))) return;
    const why = `user "${user.username}" cannot ${verb} requests for the signer "${spec.signerName}"`;
    throw forbidden(CertificateSigningRequests, metadata.name, why);
  }

  return {
    mutate({ resource, operation, object, options }) {
      if (resource !== CertificateSigningRequests || operation !== "create") return;
      Object.assign((object as CertificateSigningRequest).spec, userInfoOf(options.user));
    },

    validate({ resource, subresource, object, old, options: { user } }) {
      if (resource !== CertificateSigningRequests) return undefined;
      const request = object as CertificateSigningRequest;
      if (!old) return checkSubject(request, user);
      if (subresource === "approval") requireRight("approve", user, request);
      else if (!jsonEqual(request.status, (old as CertificateSigningRequest).status))
        requireRight("sign", user, request);
      return undefined;
    },
  };
}

async function checkSubject(
  { metadata: { name }, spec }: CertificateSigningRequest,
  user: User,
): Promise<void> {
  const subject = await readSigningRequest(pemOf(spec.request)).catch((error: unknown) => {
    const report = (root: Field) =>
      root
        .at("spec")
        .at("request")
        .invalid(spec.request, (error as Error).message);
    throw invalid(CertificateSigningRequests, name, Field.collect(report));
  });
  const refuse = (why: string) => forbidden(CertificateSigningRequests, name, why);
  // A certificate can't be revoked, and this group's rights can't be taken away.
  if (OUR_SIGNERS.includes(spec.signerName) && subject.organizations.includes(MASTERS_GROUP))
    throw refuse(`${spec.signerName} never signs for the group ${MASTERS_GROUP}`);
  if (nodeNameOf(user) && spec.signerName === NODE_CLIENT_SIGNER && subject.commonName !== user.username)
    throw refuse("a node can ask for a certificate only in its own name");
}
