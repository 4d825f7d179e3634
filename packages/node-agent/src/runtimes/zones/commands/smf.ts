import { linesOf, run } from "./run";

/** Fails while the zone's SMF is not yet up. */
export async function stateIn(zone: string, service: string): Promise<string | undefined> {
  return (await linesOf(["svcprop", "-z", zone, "-p", "restarter/state", service]))[0];
}

export async function enable(service: string): Promise<void> {
  await run(["svcadm", "enable", "-s", service]);
}
