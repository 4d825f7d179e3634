import type { KeyPair } from "@reddwarf/daemon";
import { API_SERVER } from "../auth/user";
import type { ApiserverFlags } from "../command";
import { apiServiceAddress } from "../kinds/core/service/pool";
import { certificateHosts } from "./addresses";
import { type Credentials, readOwnCertificate } from "./credentials";

/** The certificates under which this server answers, and calls agents. */
export interface Identity {
  readonly serving: KeyPair;
  readonly towardsAgents: KeyPair;
  /** What its clients must trust. */
  readonly ca: string;
}

/** As it should be now. It is cheap to ask for one that has not changed. */
export async function currentIdentity(flags: ApiserverFlags, credentials: Credentials): Promise<Identity> {
  const own = await readOwnCertificate(flags.tlsCert, flags.tlsKey);
  const [serving, towardsAgents] = await Promise.all([
    own ?? credentials.server([...certificateHosts(flags), apiServiceAddress(flags.serviceCidr)]),
    credentials.client("apiserver-client", API_SERVER.username, API_SERVER.groups),
  ]);
  // Agents trust the cluster's CA for the API server's client certificate, whoever signed the serving one.
  return { serving, towardsAgents, ca: credentials.authority.cert + (own?.cert ?? "") };
}
