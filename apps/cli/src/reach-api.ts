import { Client, type ClientConfig } from "@reddwarf/client";
import { Namespaces } from "@reddwarf/core";
import { UserError } from "@reddwarf/daemon";

/** The daemons of `up` would otherwise try for ever to reach an API that the flags have put out of their reach. */
export async function refuseUnreachableApi(config: ClientConfig, signal: AbortSignal): Promise<void> {
  const client = new Client(config);
  const close = () => client.close();
  signal.addEventListener("abort", close);
  try {
    await client.get(Namespaces, { name: "default" });
  } catch (error) {
    throw new UserError(
      `cannot reach the cluster's own API at ${config.server}: ${(error as Error).message.trim()}. ` +
        "--advertise-address must lead to --bind, and be a name in any --tls-cert",
    );
  } finally {
    signal.removeEventListener("abort", close);
    close();
  }
}
