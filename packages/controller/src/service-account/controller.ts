import { type ControllerContext, runController, trigger } from "@reddwarf/client";
import { keyOf, Namespaces, ServiceAccounts } from "@reddwarf/core";
import { ignoreExisting } from "../shared/errors";

const NAME = "default";
const ONLY_DEFAULT = { fieldSelector: `metadata.name=${NAME}` };

/** Keeps a ServiceAccount named `default` in every namespace. */
export function runDefaultServiceAccounts(context: ControllerContext): Promise<void> {
  const accounts = context.watchSet.watch(ServiceAccounts, ONLY_DEFAULT).cache;
  return runController(
    {
      name: "service-account",
      for: Namespaces,
      watches: [trigger(ServiceAccounts, ({ object }) => [object.metadata.namespace ?? ""], ONLY_DEFAULT)],
      async reconcile(namespace, key) {
        const metadata = { namespace: key, name: NAME };
        if (!namespace || namespace.metadata.deletionTimestamp || accounts.get(keyOf(metadata))) return;
        await context.client.create(ServiceAccounts, { metadata }).catch(ignoreExisting);
      },
    },
    context,
  );
}
