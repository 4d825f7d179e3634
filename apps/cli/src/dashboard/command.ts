import type { Command } from "@reddwarf/daemon";
import { clientCommand, type ClientFlags } from "../client-commands/flags";

export interface DashboardFlags extends ClientFlags {
  readonly open: boolean;
}

export function dashboardCommand(): Command {
  return clientCommand("dashboard", "Open the dashboard in a browser, signed in as the kubeconfig's user")
    .option("--no-open", "only print the link")
    .action(async (flags: DashboardFlags) => (await import("./dashboard")).dashboard(flags));
}
