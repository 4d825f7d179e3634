import { apiserverCommand } from "@reddwarf/apiserver/command";
import { controllerCommand } from "@reddwarf/controller/command";
import { hostOperatorCommand } from "@reddwarf/controller/host-operator-command";
import { Command } from "@reddwarf/daemon";
import { brandCommand } from "@reddwarf/node-agent/brand-command";
import { agentCommand } from "@reddwarf/node-agent/command";
import { imageCommand } from "@reddwarf/node-agent/image-command";
import { schedulerCommand } from "@reddwarf/scheduler/command";
import { candidatesCommand, completionCommand } from "./completion/command";
import { crdCommand } from "./crd/command";
import { dashboardCommand } from "./dashboard/command";
import { backupCommand, restoreCommand, secretsCommand } from "./data/commands";
import { doctorCommand } from "./doctor/command";
import { downCommand } from "./down";
import { addExamples } from "./examples";
import { changesCommand, getCommand, historyCommand, undoCommand } from "./history/commands";
import { joinCommand, resetCommand, tokenCommand } from "./join/commands";
import { serviceCommand } from "./service/command";
import { simulateCommand } from "./simulate/command";
import { statusCommand } from "./status/command";
import { upCommand } from "./up";
import { whyCommand } from "./why/command";
import { zonecfgCommand } from "./zonecfg";

export function program(): Command {
  const command = new Command("reddwarf")
    .description("A small, fast Kubernetes for illumos zones and Linux containers")
    .addCommand(upCommand())
    .addCommand(downCommand())
    .addCommand(tokenCommand())
    .addCommand(joinCommand())
    .addCommand(resetCommand())
    .addCommand(serviceCommand())
    .addCommand(statusCommand())
    .addCommand(doctorCommand())
    .addCommand(whyCommand())
    .addCommand(dashboardCommand())
    .addCommand(historyCommand())
    .addCommand(changesCommand())
    .addCommand(getCommand())
    .addCommand(undoCommand())
    .addCommand(apiserverCommand())
    .addCommand(schedulerCommand())
    .addCommand(controllerCommand())
    .addCommand(agentCommand())
    .addCommand(simulateCommand())
    .addCommand(hostOperatorCommand())
    .addCommand(backupCommand())
    .addCommand(restoreCommand())
    .addCommand(secretsCommand())
    .addCommand(crdCommand())
    .addCommand(imageCommand())
    .addCommand(brandCommand())
    .addCommand(zonecfgCommand())
    .addCommand(completionCommand())
    .addCommand(candidatesCommand(), { hidden: true });
  return addExamples(command);
}
