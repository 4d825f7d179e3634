import { Command, Option } from "@reddwarf/daemon";
import { upCommand, type UpFlags } from "../up";

export type DoctorFlags = UpFlags & { readonly selfTest?: boolean };

const FLAGS_THAT_MATTER = `data-dir port bind redis-url redis-allow-data-loss no-agent runtime pod-network
  supported-brands storage-pool zones-dataset images-dataset volumes-dataset zonepath-prefix etherstub-name
  physical-link`.split(/\s+/);

export function doctorCommand(): Command {
  const command = new Command("doctor")
    .description("Check whether this host can run a cluster, and say how to mend it")
    .addOption(new Option("--self-test", "run real containers through the runtime's contract, and clean up"))
    .addHelpText("after", "\nIt takes every flag of up, so that a command line can be checked as it is.");
  for (const option of upCommand().options) {
    command.addOption(option.hideHelp(!FLAGS_THAT_MATTER.includes(option.name())));
  }
  return command.action(async (flags: DoctorFlags) => (await import("./doctor")).doctor(flags));
}
