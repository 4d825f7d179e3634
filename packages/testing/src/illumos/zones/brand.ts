import { parseXml, XmlElement } from "@rgrove/parse-xml";
import { run } from "../../program";
import { type Call, Failure } from "../call";
import { PATH } from "../global-zone";
import type { Machine } from "../machine";
import { STOCK_BRANDS } from "./stock-brands";
import type { Zone } from "./zone";

type Attributes = Readonly<Record<string, string | undefined>>;

export interface Brand {
  readonly name: string;
  /** The text of config.xml's elements. */
  readonly settings: Attributes;
  readonly privileges: readonly Attributes[];
  readonly allowsExclusiveIp: boolean;
  readonly mounts: readonly Attributes[];
  readonly devices: readonly Attributes[];
  readonly symlinks: readonly Attributes[];
}

/** The order of config.xml's elements, as in brand.dtd.1. */
const CONFIG_MODEL = `modname? initname restartinit? restartinit0? restartinitreboot? login_cmd forcedlogin_cmd
  user_cmd install installopts? boot? sysboot? halt? shutdown? verify_cfg? verify_adm? postattach? postclone?
  postinstall? predetach? attach? detach? clone? presnap? postsnap? validatesnap? preuninstall? uninstall?
  prestatechange? poststatechange? query? privilege+`;
const PLATFORM_MODEL = "(global_mount|mount|device|symlink)*";

const REQUIRED_ATTRIBUTES: Record<string, string[]> = {
  privilege: ["set", "name"],
  global_mount: ["special", "directory", "type"],
  mount: ["special", "directory", "type"],
  device: ["match"],
  symlink: ["source", "target"],
};

function readDocument({ global }: Machine, brand: string, file: string, rootName: string, model: string) {
  const invalid = (why: string) => new Failure(`${brand}: unknown brand. (${file}: ${why})`);
  const text = global.read(`/usr/lib/brand/${brand}/${file}`);
  if (text === undefined) throw invalid("not found");
  let root;
  try {
    root = parseXml(text).root;
  } catch (error) {
    throw invalid((error as Error).message);
  }
  const dtd = rootName === "brand" ? "brand.dtd.1" : "zone_platform.dtd.1";
  if (!text.includes(`/usr/share/lib/xml/dtd/${dtd}"`)) throw invalid(`its DOCTYPE doesn't name ${dtd}`);
  if (root?.name !== rootName || root.attributes.name !== brand)
    throw invalid(`not a ${rootName} of this name`);
  const children = root.children.filter((child) => child instanceof XmlElement);
  const pattern = new RegExp(`^${model.replace(/\w+/g, "(?:<$&>)").replace(/\s/g, "")}$`);
  if (!pattern.test(children.map(({ name }) => `<${name}>`).join("")))
    throw invalid("its elements don't follow the DTD");
  for (const { name, attributes } of children) {
    const missing = REQUIRED_ATTRIBUTES[name]?.find((attribute) => !(attribute in attributes));
    if (missing) throw invalid(`${name} lacks ${missing}`);
  }
  const all = (name: string) =>
    children.filter((child) => child.name === name).map((child) => child.attributes);
  return { attributes: root.attributes, children, all };
}

export function loadBrand(machine: Machine, name: string): Brand {
  const config = readDocument(machine, name, "config.xml", "brand", CONFIG_MODEL);
  const platform = readDocument(machine, name, "platform.xml", "platform", PLATFORM_MODEL);
  return {
    name,
    settings: Object.fromEntries(config.children.map((child) => [child.name, child.text])),
    privileges: config.all("privilege"),
    allowsExclusiveIp: platform.attributes["allow-exclusive-ip"] === "true",
    mounts: [...platform.all("global_mount"), ...platform.all("mount")],
    devices: platform.all("device"),
    symlinks: platform.all("symlink"),
  };
}

export function expand(text: string, zone: Zone): string {
  return text.replace(/%([zR%])/g, (_, token) =>
    token === "z" ? zone.name : token === "R" ? zone.path : "%",
  );
}

export function hasHook({ name, settings }: Brand, hook: string): boolean {
  return Boolean(STOCK_BRANDS[name]?.hooks[hook] ?? settings[hook]);
}

/** Gives the hook's exit code. `appended` is pasted on as it is, for the shell to split. */
export async function runHook(
  machine: Machine,
  call: Call,
  zone: Zone,
  brand: Brand,
  hook: string,
  appended = "",
): Promise<number> {
  const builtIn = STOCK_BRANDS[brand.name]?.hooks[hook];
  if (builtIn) {
    try {
      await builtIn(machine, zone, appended.split(" ").filter(Boolean), call);
      return 0;
    } catch (error) {
      if (!(error instanceof Failure) || error.code === 70) throw error;
      call.warn(error.message);
      return 255;
    }
  }
  const template = brand.settings[hook];
  if (!template) return 0;
  const line = `exec ${expand(template, zone)}${appended}`;
  if (line.length > 1023) throw new Failure(`the brand's ${hook} command is too long`);
  const { code, stdout, stderr } = await run(machine.global.command(["/bin/sh", "-c", line]), {
    env: { PATH },
  });
  if (stdout) call.print(stdout.trimEnd());
  if (stderr) call.warn(stderr.trimEnd());
  return code ?? 255;
}
