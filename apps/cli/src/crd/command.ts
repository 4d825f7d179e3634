import { apiGroupFlag, Command, Option } from "@reddwarf/daemon";

export function crdCommand(): Command {
  const generate = new Command("generate")
    .description("Print the CRDs of the kinds that a module exports, or of Reddwarf's own")
    .argument("[module]", "a TypeScript or JavaScript file")
    .addOption(apiGroupFlag())
    .addOption(
      new Option("-o, --output <format>", "with json, a List").choices(["yaml", "json"]).default("yaml"),
    )
    .action(
      async (module: string | undefined, { output, apiGroup }: { output: string; apiGroup?: string }) => {
        // Where `defineKind` looks for it, here as in an operator.
        process.env.OPERATOR_API_GROUP = apiGroup ?? "";
        const { generateBundle } = await import("./generate");
        process.stdout.write(await generateBundle(module, output));
      },
    );

  const diff = new Command("diff")
    .description("Compare two bundles of CRDs. Exits with 1 if they differ, and with 2 if one can't be read")
    .argument("<old>", "a YAML or JSON file; - for standard input")
    .argument("<new>", "likewise")
    .action(async (before: string, after: string) => {
      const { printDifferences } = await import("./print-differences");
      process.exitCode = await printDifferences(before, after);
    });

  return new Command("crd")
    .description("Make and compare CustomResourceDefinitions")
    .addCommand(generate)
    .addCommand(diff);
}
