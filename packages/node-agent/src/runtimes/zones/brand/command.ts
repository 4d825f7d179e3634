import { Command, flag, UserError } from "@reddwarf/daemon";
import { zoneStorageFlags } from "../flags";
import type { InstallFlags } from "./install";

export function brandCommand(): Command {
  const install = new Command("install")
    .description("Ready this illumos host for pods of the reddwarf brand and others")
    .argument("[brands...]", "further brands, such as lx and sparse (default: lx, if the host has it)")
    .addOption(flag("--busybox <file>", "a static Linux busybox for lx zones (default: a pinned download)"))
    .action(installAndTell);
  for (const option of zoneStorageFlags()) install.addOption(option);
  return new Command("brand").description("Manage zone brands").addCommand(install);
}

async function installAndTell(brands: string[], flags: InstallFlags): Promise<void> {
  const { installBrands } = await import("./install");
  try {
    for await (const brand of installBrands(brands, flags)) console.log(`${brand} is ready`);
  } catch (error) {
    throw new UserError((error as Error).message);
  }
}
