// A signing request's status has two writers: an approver through `approval`, and a signer through `status`.
import { X509Certificate } from "node:crypto";
import { type CertificateSigningRequest, findCondition, jsonEqual, timestamp } from "@reddwarf/core";
import type { Part } from "../../rest/update";
import type { Field } from "../../validation/field";

type Request = CertificateSigningRequest;

const VERDICTS = ["Approved", "Denied"];
/** These are only ever true, and stay once they are set. */
const FINAL = [...VERDICTS, "Failed"];

export const approvalPart: Part<Request> = {
  subresource: "approval",
  prepare(given, old) {
    const status = { conditions: given.status.conditions, certificate: old.status.certificate };
    const request = { ...old, metadata: given.metadata, status };
    stampConditions(request, old);
    return request;
  },
  validate: (request, old, root) => validateStatus(request, old, "approval", root),
};

export function stampConditions({ status }: Request, old: Request): void {
  for (const condition of status.conditions ?? []) {
    const before = findCondition(old.status.conditions, condition.type);
    condition.lastUpdateTime ??= timestamp();
    condition.lastTransitionTime ??=
      before?.status === condition.status ? before.lastTransitionTime : timestamp();
  }
}

export function validateStatus(
  { status }: Request,
  old: Request,
  through: "approval" | "status",
  root: Field,
): void {
  const field = root.at("status").at("conditions");
  validateConditions(status.conditions ?? [], field);
  for (const type of FINAL) {
    const [now, before] = [status, old.status].map(({ conditions }) => findCondition(conditions, type));
    if (before && !now) field.forbidden(`the condition ${type} cannot be removed`);
    else if (through === "status" && VERDICTS.includes(type) && !jsonEqual(now, before))
      field.forbidden(`the condition ${type} is set through the approval subresource`);
  }
  if (status.certificate === old.status.certificate) return;
  const certificate = root.at("status").at("certificate");
  if (old.status.certificate) certificate.forbidden("cannot change once it is set");
  else if (!isCertificate(status.certificate))
    certificate.invalid("<certificate data>", "must be certificates in PEM");
}

function validateConditions(conditions: readonly { type: string; status: string }[], field: Field): void {
  const seen = new Set<string>();
  conditions.forEach(({ type, status }, index) => {
    const statuses = FINAL.includes(type) ? ["True"] : ["False", "True", "Unknown"];
    if (!type) field.at(index).at("type").required();
    if (!status) field.at(index).at("status").required();
    else if (!statuses.includes(status)) field.at(index).at("status").notSupported(status, statuses);
    if (VERDICTS.includes(type) && VERDICTS.some((other) => other !== type && seen.has(other)))
      field.invalid(type, "a request cannot be both approved and denied");
    if (seen.has(type)) field.at(index).at("type").duplicate(type);
    seen.add(type);
  });
}

function isCertificate(base64 = ""): boolean {
  const pem = Buffer.from(base64, "base64");
  try {
    new X509Certificate(pem);
    return pem.includes("-----BEGIN CERTIFICATE-----");
  } catch {
    return false;
  }
}
