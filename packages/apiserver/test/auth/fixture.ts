import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { Client, type ClientConfig } from "@reddwarf/client";
import {
  ClusterRoleBindings,
  ClusterRoles,
  Pods,
  type PolicyRule,
  RoleBindings,
  Roles,
} from "@reddwarf/core";
import { createKeyPair, readKeyPair } from "@reddwarf/daemon";
import type { TestCluster } from "@reddwarf/testing";

export const NOBODY = { token: undefined };
export const WHOAMI = "/apis/authentication.k8s.io/v1/selfsubjectreviews";

/** Credentials from the cluster's own CA. */
export async function certified(
  cluster: TestCluster,
  commonName: string,
  organizations: string[] = [],
  lifetimeDays = 1,
): Promise<ClientConfig> {
  const authority = await readKeyPair(join(cluster.directory, "pki", "ca.pem"));
  const pair = await createKeyPair({ usage: "client", commonName, organizations, lifetimeDays }, authority);
  return { ...cluster.config, ...NOBODY, ...pair };
}

/** Gives a user rules through a role and a binding of their own, and returns how to take them away. */
export async function grant({ client }: TestCluster, user: string, rules: PolicyRule[], namespace?: string) {
  const [roles, bindings] = namespace ? [Roles, RoleBindings] : [ClusterRoles, ClusterRoleBindings];
  const metadata = { name: randomUUID(), namespace };
  const roleRef = { apiGroup: roles.group, kind: roles.kind, name: metadata.name };
  await Promise.all([
    client.create(roles, { metadata, rules }),
    client.create(bindings, { metadata, roleRef, subjects: [{ kind: "User", name: user }] }),
  ]);
  return () => client.delete(bindings, metadata);
}

/** The code with which a call is refused, or "ok". */
export function outcome(call: Promise<unknown>): Promise<number | string> {
  return call.then(
    () => "ok",
    (error) => error.code ?? String(error),
  );
}

export async function whoami(cluster: TestCluster, as: Partial<ClientConfig>, headers = {}) {
  const { code, body } = await cluster.request("POST", WHOAMI, { as, body: {}, headers });
  return code === 201 ? (body as { status: { userInfo: object } }).status.userInfo : code;
}

export function createPod({ client }: TestCluster, namespace: string, name: string, spec: object = {}) {
  return client.create(Pods, {
    metadata: { namespace, name },
    spec: { containers: [{ name: "main", image: "reddwarf.io/host" }], ...spec },
  });
}

/** Clients that are closed when the test file ends. */
export function clientPool(): (config: ClientConfig) => Client {
  const clients: Client[] = [];
  afterAll(() => clients.forEach((client) => client.close()));
  return (config) => clients[clients.push(new Client(config)) - 1];
}
