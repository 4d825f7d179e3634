import { Command, dataDirFlag, flag, type Option } from "@reddwarf/daemon";
import type { ActionFlags } from "./actions";
import { platformFlag, registryFlags, sizeFlag } from "./flags";

/** `reddwarf image`. It works on a node's store directly, whether or not its agent runs. */
export function imageCommand(): Command {
  const image = new Command("image").description("manage the images on this node");
  const actions = () => import("./actions");
  const subcommand = (syntax: string, description: string, flags: readonly Option[] = []) =>
    [dataDirFlag(), ...flags].reduce(
      (command, option) => command.addOption(option),
      image.command(syntax).description(description),
    );

  subcommand("import <archive>", "add the images in an OCI or `docker save` archive (- for standard input)", [
    flag("--name <name>", "what to call the image, in place of the names in the archive"),
    platformFlag(),
    sizeFlag(),
  ]).action(async (archive: string, flags: ActionFlags) => (await actions()).importArchive(archive, flags));

  subcommand("pull <names...>", "fetch images from their registries", [
    flag("--auth-file <file>", "logins, in the form of Docker's config.json (default: Docker's own)"),
    platformFlag(),
    ...registryFlags(),
    sizeFlag(),
  ]).action(async (names: string[], flags: ActionFlags) => (await actions()).pull(names, flags));

  subcommand("ls", "list the images").action(async (flags: ActionFlags) => (await actions()).list(flags));

  subcommand("rm <names...>", "remove images that no pod uses, by name or by id").action(
    async (names: string[], flags: ActionFlags) => (await actions()).remove(names, flags),
  );
  return image;
}
