// The annotations of a pod that have a meaning to Kubernetes. Most are older forms of fields.
import {
  type AppArmorProfile,
  jsonEqual,
  type Labels,
  type Pod,
  type PodSpec,
  type SeccompProfile,
  type SyntaxCheck,
} from "@reddwarf/core";
import type { Field } from "../../validation/field";
import { INT32_MAX } from "../../validation/rules";
import { containersOfAllLists, eachContainer } from "./spec/each-container";
import { checkDescendingPath } from "./spec/paths";

export const MIRROR_ANNOTATION = "kubernetes.io/config.mirror";
const DELETION_COST = "controller.kubernetes.io/pod-deletion-cost";
const APP_ARMOR_PREFIX = "container.apparmor.security.beta.kubernetes.io/";
const SECCOMP_OF_POD = "seccomp.security.alpha.kubernetes.io/pod";
const SECCOMP_PREFIX = "container.seccomp.security.alpha.kubernetes.io/";
const LOCALHOST = "localhost/";

type Profile = AppArmorProfile & SeccompProfile;

/** A mirror pod shows one that a kubelet runs from a file. */
export const isMirrorPod = ({ metadata }: Pod): boolean =>
  metadata.annotations?.[MIRROR_ANNOTATION] !== undefined;

function profileOf(annotation: string | undefined): Profile | undefined {
  if (annotation === "runtime/default") return { type: "RuntimeDefault" };
  if (annotation === "unconfined") return { type: "Unconfined" };
  return annotation?.startsWith(LOCALHOST)
    ? { type: "Localhost", localhostProfile: annotation.slice(LOCALHOST.length) }
    : undefined;
}

const seccompProfileOf = (annotation: string) =>
  profileOf(annotation === "docker/default" ? "runtime/default" : annotation);

const PROFILE_FORMS = "must be runtime/default, unconfined or localhost/<name>";

const checkSeccomp: SyntaxCheck = (annotation) => {
  const profile = seccompProfileOf(annotation);
  return profile ? checkDescendingPath(profile.localhostProfile ?? "") : PROFILE_FORMS;
};

const checkCost: SyntaxCheck = (text) =>
  /^(0|-\d+|[1-9]\d*)$/.test(text) && Number(text) <= INT32_MAX && Number(text) >= -INT32_MAX - 1
    ? undefined
    : "must be a 32-bit integer";

export function validatePodAnnotations(annotations: Labels | undefined, spec: PodSpec, field: Field): void {
  let containerNames: Set<string> | undefined;
  for (const [key, value] of Object.entries(annotations ?? {})) {
    if (key === MIRROR_ANNOTATION && !spec.nodeName)
      field.key(key).invalid(value, "a mirror pod needs spec.nodeName");
    if (key === DELETION_COST) field.key(key).check(value, checkCost);
    if (key === SECCOMP_OF_POD || key.startsWith(SECCOMP_PREFIX)) field.at(key).check(value, checkSeccomp);
    if (!key.startsWith(APP_ARMOR_PREFIX)) continue;
    const name = key.slice(APP_ARMOR_PREFIX.length);
    containerNames ??= new Set(containersOfAllLists(spec).map((container) => container.name));
    if (!containerNames.has(name)) field.key(key).invalid(name, "container not found");
    if (value && !profileOf(value)) field.key(key).invalid(value, PROFILE_FORMS);
  }
}

export function validatePodAnnotationsKept({ metadata }: Pod, { metadata: old }: Pod, field: Field): void {
  for (const key of Object.keys({ ...old.annotations, ...metadata.annotations })) {
    const isFixed = key === MIRROR_ANNOTATION || key.startsWith(APP_ARMOR_PREFIX);
    if (isFixed && metadata.annotations?.[key] !== old.annotations?.[key])
      field.key(key).forbidden("may not be added, changed or removed");
  }
}

/** Where a profile is given both as an annotation and as a field, the two must be the same. */
export function validateProfilesAgree(annotations: Labels | undefined, spec: PodSpec, field: Field): void {
  if (!annotations) return;
  const compare = (key: string, given: Profile | undefined, at: Field) => {
    const annotation = annotations[key];
    if (annotation === undefined || !given) return;
    const annotated = key.startsWith(APP_ARMOR_PREFIX) ? profileOf(annotation) : seccompProfileOf(annotation);
    if (jsonEqual(annotated, given)) return;
    at.at(annotated?.type === given.type ? "localhostProfile" : "type").forbidden(
      "must be the same as in the annotation",
    );
  };
  const { seccompProfile, appArmorProfile } = spec.securityContext ?? {};
  compare(SECCOMP_OF_POD, seccompProfile, field.at("securityContext").at("seccompProfile"));
  eachContainer(spec, field, ({ name, securityContext: own }, container) => {
    const at = container.at("securityContext");
    compare(SECCOMP_PREFIX + name, own?.seccompProfile, at.at("seccompProfile"));
    compare(APP_ARMOR_PREFIX + name, own?.appArmorProfile ?? appArmorProfile, at.at("appArmorProfile"));
  });
}

/** Agents read only the field. */
export function copyAppArmorAnnotations({ metadata: { annotations }, spec }: Pod): void {
  if (!annotations || spec.os?.name === "windows") return;
  for (const container of containersOfAllLists(spec)) {
    const profile = profileOf(annotations[APP_ARMOR_PREFIX + container.name]);
    if (
      !profile ||
      profile.localhostProfile === "" ||
      jsonEqual(profile, spec.securityContext?.appArmorProfile)
    )
      continue;
    (container.securityContext ??= {}).appArmorProfile ??= profile;
  }
}
