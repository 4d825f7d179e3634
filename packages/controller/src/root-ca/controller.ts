import { type ControllerContext, runController, trigger } from "@reddwarf/client";
import { ConfigMaps, jsonEqual, keyOf, Namespaces } from "@reddwarf/core";
import type { ControllerOptions } from "../options";
import { ignoreExisting } from "../shared/errors";

const NAME = "kube-root-ca.crt";
const ONLY_OURS = { fieldSelector: `metadata.name=${NAME}` };

/** Keeps a ConfigMap in every namespace with the authorities that we trust the API server by, so that pods can. */
export async function runRootCaPublisher(
  context: ControllerContext,
  { config: { ca } }: ControllerOptions,
): Promise<void> {
  if (!ca) {
    context.logger.warn({}, `the kubeconfig names no certificate authority, so ${NAME} is not published`);
    return;
  }
  const { client, watchSet } = context;
  const published = watchSet.watch(ConfigMaps, ONLY_OURS).cache;
  const data = { "ca.crt": ca };
  await runController(
    {
      name: "root-ca",
      for: Namespaces,
      watches: [trigger(ConfigMaps, ({ object }) => [object.metadata.namespace ?? ""], ONLY_OURS)],
      async reconcile(namespace, key) {
        if (!namespace || namespace.metadata.deletionTimestamp) return;
        const metadata = { namespace: key, name: NAME };
        const present = published.get(keyOf(metadata));
        if (!present) await client.create(ConfigMaps, { metadata, data }).catch(ignoreExisting);
        else if (!jsonEqual(present.data, data)) await client.update(ConfigMaps, { ...present, data });
      },
    },
    context,
  );
}
