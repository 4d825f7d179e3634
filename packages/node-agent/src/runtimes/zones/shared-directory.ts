// The directory that a zone sees at /reddwarf, read-only. Through it the agent gives the zone its scripts and every
// value from the pod. Nothing comes back this way: the agent never opens a file that a zone can write.
import { chmodSync, mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join, posix } from "node:path";
import type { ZoneConfig } from "@reddwarf/core";
import { quote } from "../../host/programs";
import type { ContainerSpec, Mount, SandboxSpec } from "../runtime";
import { systemOf } from "./brand/installed";
import ENTER from "./in-zone/enter.sh";
import POD from "./in-zone/pod.sh";

const IN_ZONE = "/reddwarf";

/** The words that run an operation of pod.sh. */
export const podScript = (...args: string[]) => ["/sbin/sh", `${IN_ZONE}/pod.sh`, ...args];

export class SharedDirectory {
  constructor(private readonly path: string) {}

  /** Gives the zone's mounts. Their mount points are in here, since zoneadm would make a directory even for a file. */
  create(spec: SandboxSpec, { net }: ZoneConfig, roots: string): ZoneConfig["mounts"] {
    const { brand, hostname } = spec;
    this.remove();
    for (const name of ["containers", "roots", "volumes"]) {
      mkdirSync(join(this.path, name), { recursive: true, mode: 0o700 });
    }
    writeFileSync(join(this.path, "pod.sh"), POD);
    const settings = { brand, system: systemOf(brand), hostname, link: "", ...net };
    writeFileSync(join(this.path, "settings"), assignments(settings));

    const volumes = spec.mounts.map(({ source, readOnly }, index) => {
      if (/["\p{Cc}]/u.test(source))
        throw refusal("a volume's path", source, "a quote or a control character");
      const point = join(this.path, "volumes", String(index));
      if (statSync(source).isDirectory()) mkdirSync(point);
      else writeFileSync(point, "");
      return { source, target: `${IN_ZONE}/volumes/${index}`, readOnly };
    });
    chmodSync(this.path, 0o700);
    return [
      { source: this.path, target: IN_ZONE, readOnly: true },
      { source: roots, target: `${IN_ZONE}/roots`, readOnly: false },
      ...volumes,
    ];
  }

  addContainer(id: string, slot: string, spec: ContainerSpec, sandbox: SandboxSpec): void {
    const { uid, gid } = spec.user;
    const user = { uid, gid, groups: spec.user.groups.filter((group) => group !== gid).join() };
    const mounts = spec.mounts.toSorted((a, b) => a.target.length - b.target.length);
    const settings = [
      assignments({
        ...user,
        root: `${IN_ZONE}/roots/${slot}`,
        image: spec.root.kind,
        message_path: spec.terminationMessagePath ? mountPath(spec.terminationMessagePath) : "",
      }),
      shellFunction("volumes", [":", ...mounts.map((mount) => line(volumeWords(mount, sandbox)))]),
    ];
    const variables = Object.entries(spec.env).map(([name, value]) => `${name}=${value}`);
    const enter = [
      assignments({ ...user, directory: spec.workingDirectory, search_path: spec.env.PATH ?? "" }),
      shellFunction("with_variables", ["next=$1", "shift", `"$next" ${line(variables)} "$@"`]),
      shellFunction("with_command", [`"$1" ${line(spec.command)}`]),
      ENTER,
    ];
    const directory = join(this.path, "containers", id);
    mkdirSync(directory);
    writeFileSync(join(directory, "settings"), settings.join(""), { mode: 0o600 });
    writeFileSync(join(directory, "enter"), enter.join(""), { mode: 0o600 });
  }

  removeContainer(id: string): void {
    rmSync(join(this.path, "containers", id), { recursive: true, force: true });
  }

  /** What is mounted in here is mounted in the zone's view alone. */
  remove(): void {
    rmSync(this.path, { recursive: true, force: true });
  }
}

function volumeWords({ source, target, readOnly }: Mount, { mounts }: SandboxSpec): string[] {
  const [nearest] = mounts
    .map((mount, index) => ({ index, below: posix.relative(mount.source, source) }))
    .filter(({ below }) => below.split("/")[0] !== "..")
    .sort((a, b) => a.below.length - b.below.length);
  if (!nearest) throw new Error(`${source} is not among the pod's volumes`);
  const volume = `${IN_ZONE}/volumes/${nearest.index}`;
  return ["volume", readOnly ? "ro" : "rw", posix.join(volume, nearest.below), mountPath(target), volume];
}

/** Mount tables have a line for each mount. */
function mountPath(path: string): string {
  if (/\p{Cc}/u.test(path)) throw refusal("mountPath", path, "a control character");
  return posix.resolve("/", path);
}

function refusal(field: string, value: string, what: string): Error {
  return new Error(`${field} ${JSON.stringify(value)}: a zone can't mount a path with ${what}`);
}

function line(words: readonly string[]): string {
  if (words.some((word) => word.includes("\0"))) throw new Error("command, args and env can't hold a NUL");
  return words.map(quote).join(" ");
}

function assignments(values: Readonly<Record<string, string | number>>): string {
  return Object.entries(values)
    .map(([name, value]) => `${name}=${line([String(value)])}\n`)
    .join("");
}

function shellFunction(name: string, commands: readonly string[]): string {
  return `${name}() {\n${commands.join("\n")}\n}\n`;
}
