import { DEFAULT_SCHEDULER_NAME } from "@reddwarf/core";
import type { Candidacy } from "@reddwarf/daemon";
import type { Configuration } from "./config/configuration";

/** The default name shares its lease with Kubernetes' own scheduler, so that the two never both bind. */
export function electionFor({ profiles, leaderElection }: Configuration, candidacy: Candidacy) {
  const names = profiles.map(({ name }) => name);
  const [own = "kube-scheduler"] = names.includes(DEFAULT_SCHEDULER_NAME) ? [] : names;
  const { isOn, namespace = "kube-system", name = own, leaseMs } = leaderElection;
  return {
    lease: { namespace, name },
    candidacy: isOn && candidacy && { ...candidacy, leaseMs: leaseMs ?? candidacy.leaseMs },
  };
}
