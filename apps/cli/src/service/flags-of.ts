import type { Option } from "@reddwarf/daemon";
import { DAEMONS, STORES } from "./command";
import { COMMANDS } from "./daemon-flags";
import { redisCommand } from "./redis-flags";

/** The further flags of a service. None for a name that is no service's. */
export function flagsOf(name: string): readonly Option[] {
  const daemon = DAEMONS.find((each) => each === name);
  const store = STORES.find((each) => each === name);
  return (daemon ? COMMANDS[daemon]() : store && redisCommand(store))?.options ?? [];
}
