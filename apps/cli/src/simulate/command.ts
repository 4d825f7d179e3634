import type { Command } from "@reddwarf/daemon";
import { type FleetFlags, fleetFlags } from "@reddwarf/node-agent/fleet-flags";
import { clientCommand, type ClientFlags } from "../client-commands/flags";

export function simulateCommand(): Command {
  const command = clientCommand("simulate", "Run a fleet of nodes that only pretend to run their pods");
  for (const option of fleetFlags()) command.addOption(option);
  return command.action(async (flags: ClientFlags & FleetFlags) =>
    (await import("./simulate")).simulate(flags),
  );
}
