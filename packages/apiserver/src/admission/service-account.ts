import {
  allContainers,
  type Container,
  type Pod,
  Pods,
  type PodSpec,
  type ServiceAccount,
  ServiceAccounts,
  type Volume,
  TOKEN_VOLUME_PREFIX,
} from "@reddwarf/core";
import { MIRROR_ANNOTATION } from "../kinds/pod/annotations";
import { lookUp } from "../kinds/storage";
import { withSuffix } from "../rest/generate-name";
import type { Store } from "../store/store";
import { type AdmissionPlugin, type Attempt, creates, refuse, writes } from "./admission";

const DEFAULT_ACCOUNT = "default";
const MOUNT_PATH = "/var/run/secrets/kubernetes.io/serviceaccount";
const ENFORCE_SECRETS_ANNOTATION = "kubernetes.io/enforce-mountable-secrets";

/** Gives a pod its account, the volume with that account's token, and the account's pull secrets. */
export function serviceAccount(store: Store): AdmissionPlugin {
  function accountOf(attempt: Attempt<Pod>): ServiceAccount | undefined {
    const { namespace = "" } = attempt.object.metadata;
    const name = attempt.object.spec.serviceAccountName ?? DEFAULT_ACCOUNT;
    const account = lookUp(store, ServiceAccounts, { namespace, name });
    // The controller is about to make the default one, and it will be empty.
    if (account || name === DEFAULT_ACCOUNT) return account;
    refuse(
      attempt,
      `error looking up service account ${namespace}/${name}: serviceaccount "${name}" not found`,
    );
  }

  return {
    mutate(attempt) {
      if (!creates(attempt, Pods) || isMirror(attempt.object)) return;
      const { spec } = attempt.object;
      const account = accountOf(attempt);
      spec.serviceAccount = spec.serviceAccountName ??= DEFAULT_ACCOUNT;
      spec.imagePullSecrets ??= account?.imagePullSecrets?.map((secret) => ({ ...secret }));
      if (spec.automountServiceAccountToken ?? account?.automountServiceAccountToken ?? true)
        mountToken(spec);
    },

    validate(attempt) {
      if (!writes(attempt, Pods)) return;
      if (attempt.old && attempt.subresource !== "ephemeralcontainers") return;
      if (isMirror(attempt.object)) checkMirror(attempt);
      else checkSecrets(attempt, accountOf(attempt));
    },
  };
}

const isMirror = (pod: Pod) => pod.metadata.annotations?.[MIRROR_ANNOTATION] !== undefined;

function mountToken(spec: PodSpec): void {
  const lacking = allContainers(spec).filter(
    ({ volumeMounts }) => !volumeMounts?.some(({ mountPath }) => mountPath === MOUNT_PATH),
  );
  if (lacking.length === 0) return;
  // A pod that was copied from a stored one has the volume already.
  let volume = spec.volumes?.find(({ name }) => name.startsWith(TOKEN_VOLUME_PREFIX));
  if (!volume) (spec.volumes ??= []).push((volume = tokenVolume()));
  for (const container of lacking) {
    (container.volumeMounts ??= []).push({ name: volume.name, readOnly: true, mountPath: MOUNT_PATH });
  }
}

function tokenVolume(): Volume {
  const namespace = { path: "namespace", fieldRef: { apiVersion: "v1", fieldPath: "metadata.namespace" } };
  const sources = [
    { serviceAccountToken: { expirationSeconds: 3607, path: "token" } },
    { configMap: { name: "kube-root-ca.crt", items: [{ key: "ca.crt", path: "ca.crt" }] } },
    { downwardAPI: { items: [namespace] } },
  ];
  return { name: withSuffix(TOKEN_VOLUME_PREFIX), projected: { sources, defaultMode: 0o644 } };
}

/** Nodes may create mirror pods, and must not gain an account or a Secret that way. */
function checkMirror(attempt: Attempt<Pod>): void {
  const { spec } = attempt.object;
  const hasToken = projectionsOf(spec).some((source) => source.serviceAccountToken);
  if (spec.serviceAccountName || hasToken) refuse(attempt, "a mirror pod may not reference service accounts");
  if (spec.imagePullSecrets || secretsUsedBy(spec).length > 0) {
    refuse(attempt, "a mirror pod may not reference secrets");
  }
}

/** An account can hold its pods to the Secrets that it lists. */
function checkSecrets(attempt: Attempt<Pod>, account: ServiceAccount | undefined): void {
  if (!account || !/^(1|t|true)$/i.test(account.metadata.annotations?.[ENFORCE_SECRETS_ANNOTATION] ?? ""))
    return;
  const check = (used: readonly string[], listed: readonly { name?: string }[] = []) => {
    const stray = used.find((name) => !listed.some((secret) => secret.name === name));
    if (stray === undefined) return;
    refuse(attempt, `the secret "${stray}" is not listed by service account ${account.metadata.name}`);
  };
  const { spec } = attempt.object;
  check(secretsUsedBy(spec), account.secrets);
  check(spec.imagePullSecrets?.map(({ name = "" }) => name) ?? [], account.imagePullSecrets);
}

const projectionsOf = ({ volumes = [] }: PodSpec) =>
  volumes.flatMap(({ projected }) => projected?.sources ?? []);

function secretsUsedBy(spec: PodSpec): string[] {
  const inEnvironment = ({ env = [], envFrom = [] }: Container) => [
    ...env.map(({ valueFrom }) => valueFrom?.secretKeyRef?.name),
    ...envFrom.map(({ secretRef }) => secretRef?.name),
  ];
  return [
    ...(spec.volumes ?? []).map(({ secret }) => secret?.secretName),
    ...projectionsOf(spec).map(({ secret }) => secret?.name),
    ...[...allContainers(spec), ...(spec.ephemeralContainers ?? [])].flatMap(inEnvironment),
  ].filter((name) => name !== undefined);
}
