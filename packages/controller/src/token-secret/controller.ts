import {
  type ControllerContext,
  ignoreNotFound,
  resourcePath,
  runController,
  trigger,
} from "@reddwarf/client";
import {
  keyOf,
  type Secret,
  Secrets,
  type ServiceAccount,
  ServiceAccounts,
  type TokenRequest,
} from "@reddwarf/core";
import type { ControllerOptions } from "../options";

const TOKEN_SECRETS = { fieldSelector: "type=kubernetes.io/service-account-token" };
const ACCOUNT_NAME = "kubernetes.io/service-account.name";
const ACCOUNT_UID = "kubernetes.io/service-account.uid";
/** Such a token is meant to last for as long as its Secret, to which it is bound. */
const LIFETIME_SECONDS = 100 * 365 * 86_400;

const accountRefOf = ({ metadata }: Secret) => ({
  namespace: metadata.namespace,
  name: metadata.annotations?.[ACCOUNT_NAME] ?? "",
});
const base64 = (text: string) => Buffer.from(text).toString("base64");

/** Puts a token into each Secret of the type that asks for one, and deletes the Secret with its ServiceAccount. */
export function runTokenSecrets(
  context: ControllerContext,
  { config: { ca } }: ControllerOptions,
): Promise<void> {
  const { client, watchSet } = context;
  const secrets = watchSet.watch(Secrets, TOKEN_SECRETS);
  const secretsOf = secrets.cache.index((secret) => keyOf(accountRefOf(secret)));
  const accounts = watchSet.watch(ServiceAccounts).cache;

  async function requestToken(
    { metadata: account }: ServiceAccount,
    { metadata: { name, uid } }: Secret,
  ): Promise<string> {
    const path = resourcePath(ServiceAccounts, {
      namespace: account.namespace,
      name: account.name,
      subresource: "token",
    });
    const spec = {
      expirationSeconds: LIFETIME_SECONDS,
      boundObjectRef: { apiVersion: "v1", kind: "Secret", name, uid },
    };
    const body = {
      apiVersion: "authentication.k8s.io/v1",
      kind: "TokenRequest",
      metadata: { uid: account.uid },
      spec,
    };
    return ((await client.transport.request("POST", path, body)) as TokenRequest).status.token;
  }

  async function fill(secret: Secret, account: ServiceAccount): Promise<void> {
    const { metadata, data: { token, ...others } = {} } = secret;
    const wanted = { namespace: base64(metadata.namespace ?? ""), ...(ca && { "ca.crt": base64(ca) }) };
    if (token && Object.entries(wanted).every(([key, value]) => others[key] === value)) return;
    const data = { ...others, ...wanted, token: token || base64(await requestToken(account, secret)) };
    const annotations = { ...metadata.annotations, [ACCOUNT_UID]: account.metadata.uid };
    await secrets.shows(
      await client.update(Secrets, { ...secret, metadata: { ...metadata, annotations }, data }),
    );
  }

  return runController(
    {
      name: "token-secret",
      for: Secrets,
      scope: TOKEN_SECRETS,
      watches: [
        trigger(ServiceAccounts, ({ object }) =>
          secretsOf(keyOf(object.metadata)).map(({ metadata }) => keyOf(metadata)),
        ),
      ],
      async reconcile(secret) {
        if (!secret || secret.metadata.deletionTimestamp) return;
        const [ref, uid] = [accountRefOf(secret), secret.metadata.annotations?.[ACCOUNT_UID]];
        const ifItsOwn = (account?: ServiceAccount) =>
          !uid || account?.metadata.uid === uid ? account : undefined;
        const account =
          ifItsOwn(accounts.get(keyOf(ref))) ?? ifItsOwn(await client.find(ServiceAccounts, ref));
        // One that never had its account waits for it, since the two may be applied in either order.
        if (account) await fill(secret, account);
        else if (uid) await client.delete(Secrets, secret.metadata).catch(ignoreNotFound);
      },
    },
    context,
  );
}
