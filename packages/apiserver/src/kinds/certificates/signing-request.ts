import {
  type CertificateSigningRequest,
  CertificateSigningRequests,
  checkDnsSubdomain,
  findCondition,
  type SyntaxCheck,
} from "@reddwarf/core";
import { structNamed } from "../../schema/table";
import type { Field } from "../../validation/field";
import { checkPathSegment } from "../../validation/metadata";
import { requireText } from "../../validation/rules";
import { ageColumn, formatAge, nameColumn, NONE } from "../columns";
import type { Column, Kind } from "../kind";
import { stampConditions, validateStatus } from "./status";

const LIFETIME_SECONDS_MIN = 600;
const REQUEST_LENGTH_MAX = 64 * 1024;

const column = (
  name: string,
  description: string,
  cell: (request: CertificateSigningRequest) => string,
): Column<CertificateSigningRequest> => ({ name, description, cell });

/** Who asked, and whether the PEM holds a request, are admission's part: see auth/certificates. */
export const signingRequestKind: Kind<CertificateSigningRequest> = {
  resource: CertificateSigningRequests,
  shortNames: ["csr"],
  checkName: checkPathSegment,
  // What is approved must be what was asked for.
  prepareUpdate(request, old) {
    request.spec = old.spec;
  },
  validate({ spec: { request, usages, signerName, expirationSeconds } }, root) {
    const spec = root.at("spec");
    if (!request || !pemOf(request).includes("-----BEGIN CERTIFICATE REQUEST-----"))
      spec.at("request").invalid(request, "must be a CERTIFICATE REQUEST in PEM");
    else if (request.length > REQUEST_LENGTH_MAX) spec.at("request").tooLong(REQUEST_LENGTH_MAX);
    validateUsages(usages, spec.at("usages"));
    requireText(signerName, spec.at("signerName"), checkSignerName);
    if (expirationSeconds !== undefined && expirationSeconds < LIFETIME_SECONDS_MIN)
      spec.at("expirationSeconds").invalid(expirationSeconds, `must be at least ${LIFETIME_SECONDS_MIN}`);
  },
  warnings: ({ spec: { signerName } }) =>
    signerName === "kubernetes.io/kubelet-serving"
      ? [`spec.signerName: Reddwarf does not sign for ${signerName}`]
      : [],
  status: {
    prepare: stampConditions,
    validate: (request, old, root) => validateStatus(request, old, "status", root),
  },
  selectableFields: { "spec.signerName": ({ spec }) => spec.signerName },
  columns: [
    nameColumn,
    ageColumn,
    column("SignerName", "Who is asked to sign.", ({ spec }) => spec.signerName),
    column("Requestor", "Who asked.", ({ spec }) => spec.username ?? ""),
    column("RequestedDuration", "How long the certificate should last.", ({ spec: { expirationSeconds } }) =>
      expirationSeconds ? formatAge(expirationSeconds * 1000) : NONE,
    ),
    column("Condition", "How far the request has come.", ({ status: { conditions, certificate } }) => {
      const has = (type: string) => findCondition(conditions, type)?.type;
      const verdict = has("Denied") ?? has("Approved") ?? "Pending";
      return [verdict, has("Failed"), certificate && "Issued"].filter(Boolean).join();
    }),
  ],
};

export const pemOf = (base64: string): string => Buffer.from(base64, "base64").toString();

function validateUsages(usages: readonly string[] | undefined, field: Field): void {
  const known = structNamed("CertificateSigningRequestSpec").fields.usages?.enum ?? [];
  if (!usages) field.required();
  usages?.forEach((usage, index) => {
    if (!known.includes(usage)) field.at(index).notSupported(usage, known);
    else if (usages.indexOf(usage) < index) field.at(index).duplicate(usage);
  });
}

const checkSignerName: SyntaxCheck = (signerName) => {
  if (signerName === "kubernetes.io/legacy-unknown") return "is no longer accepted";
  const [domain = "", path = "", ...more] = signerName.split("/");
  const isWhole = domain.includes(".") && path !== "" && more.length === 0;
  if (!isWhole) return "must be a domain and a name, as example.com/signer is";
  return checkDnsSubdomain(domain) ?? path.split(".").map(checkDnsSubdomain).find(Boolean);
};
