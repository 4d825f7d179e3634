// What an aggregated server reads to learn whom to trust.
import { type ConfigMap, ConfigMaps, jsonEqual, Roles } from "@reddwarf/core";
import { READ, rule } from "../auth/rbac/rules";
import { EXTRA_PREFIX, GROUP_HEADER, UID_HEADER, USER_HEADER } from "./headers";

export const FRONT_PROXY_NAME = "front-proxy-client";
export const AUTHENTICATION_MAP = { namespace: "kube-system", name: "extension-apiserver-authentication" };

const { namespace, name } = AUTHENTICATION_MAP;
const { group: apiGroup } = Roles;

export const READER_ROLE = {
  metadata: { namespace, name: `${name}-reader` },
  rules: [rule(READ, "", ConfigMaps.plural, name)],
};

export const READER_BINDING = {
  metadata: { namespace, name: `system::${name}-reader` },
  roleRef: { apiGroup, kind: Roles.kind, name: READER_ROLE.metadata.name },
  subjects: ["system:kube-controller-manager", "system:kube-scheduler"].map((user) => ({
    kind: "User",
    apiGroup,
    name: user,
  })),
};

export interface Authorities {
  readonly client: string;
  readonly frontProxy: string;
}

/** Other API servers may have authorities of their own, so those that are present are kept. */
export function authenticationData(
  { client, frontProxy }: Authorities,
  present: ConfigMap["data"] = {},
): Record<string, string> {
  const bundle = (key: string, own: string) => {
    const others = present[key] ?? "";
    return { [key]: others.includes(own.trim()) ? others : `${others}${own.trim()}\n` };
  };
  return {
    ...present,
    ...bundle("client-ca-file", client),
    ...bundle("requestheader-client-ca-file", frontProxy),
    "requestheader-allowed-names": JSON.stringify([FRONT_PROXY_NAME]),
    "requestheader-username-headers": JSON.stringify([USER_HEADER]),
    "requestheader-uid-headers": JSON.stringify([UID_HEADER]),
    "requestheader-group-headers": JSON.stringify([GROUP_HEADER]),
    "requestheader-extra-headers-prefix": JSON.stringify([EXTRA_PREFIX]),
  };
}

export function mendAuthentication(present: ConfigMap, authorities: Authorities): ConfigMap | undefined {
  const data = authenticationData(authorities, present.data);
  return jsonEqual(data, present.data) ? undefined : { ...present, data };
}
