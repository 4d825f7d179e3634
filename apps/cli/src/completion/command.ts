import { Argument, Command } from "@reddwarf/daemon";

export function completionCommand(): Command {
  return new Command("completion")
    .description("Print the script with which a shell completes commands and flags")
    .addArgument(new Argument("<shell>").choices(["bash", "zsh", "fish"]))
    .action(async (shell: "bash" | "zsh" | "fish") => {
      process.stdout.write((await import("./scripts")).SCRIPTS[shell]);
    });
}

/** What those scripts call, so that they never fall behind the program. */
export function candidatesCommand(): Command {
  const command = new Command("__complete").argument("[words...]");
  return command.action(async (words: string[]) => {
    const { candidates } = await import("./candidates");
    for (const line of candidates(command.parent ?? command, words)) console.log(line);
  });
}
