import {
  chmodSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import type { RootFileSystem } from "../runtime";
import { bindMount, type OciMount } from "./mounts";

export interface PreparedRoot {
  readonly mounts: readonly OciMount[];
  /** The options with which to mount overlayfs on it, from the container's directory. */
  readonly overlay?: string;
}

/** What the host's programs need, and nothing that is private to the host. */
const HOST_PATHS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64"];
const HOST_SETTINGS = ["/etc/alternatives", "/etc/ld.so.cache", "/etc/ssl/certs", "/etc/os-release"];

const OWN_FILES = {
  "etc/passwd": "root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/false\n",
  "etc/group": "root:x:0:\nnogroup:x:65534:\n",
  "etc/hosts": "127.0.0.1 localhost\n::1 localhost\n",
};
const OWN_DIRECTORIES = { etc: 0o755, root: 0o700, run: 0o755, var: 0o755, tmp: 0o1777, "var/tmp": 0o1777 };

/** Makes `<directory>/rootfs`. Nothing is mounted in the host's namespace, so removing it never crosses a mount. */
export function prepareRoot(directory: string, root: RootFileSystem): PreparedRoot {
  makeDirectory(join(directory, "rootfs"));
  if (root.kind === "host") return { mounts: hostRoot(join(directory, "rootfs")) };

  for (const name of ["layers", "upper", "work"]) makeDirectory(join(directory, name));
  // Short names: the options must fit in a page, and a comma or colon in a path would split them.
  const names = [...new Set(root.layers.toReversed())].map((layer, index) => {
    symlinkSync(layer, join(directory, "layers", String(index)));
    return `layers/${index}`;
  });
  return { mounts: [], overlay: `lowerdir=${names.join(":") || "layers"},upperdir=upper,workdir=work` };
}

function hostRoot(rootfs: string): OciMount[] {
  for (const [path, mode] of Object.entries(OWN_DIRECTORIES)) makeDirectory(join(rootfs, path), mode);
  for (const [path, text] of Object.entries(OWN_FILES)) {
    writeFileSync(join(rootfs, path), text);
    chmodSync(join(rootfs, path), 0o644);
  }
  const present = HOST_PATHS.filter(existsSync);
  const links = present.filter((path) => lstatSync(path).isSymbolicLink());
  for (const path of links) symlinkSync(readlinkSync(path), join(rootfs, path));
  return [...present.filter((path) => !links.includes(path)), ...HOST_SETTINGS.filter(existsSync)].map(
    (path) => ({
      ...bindMount({ source: path, target: path, readOnly: true }),
      // Not recursive, since a mount below it would stay writable.
      options: ["bind", "ro", "nodev"],
    }),
  );
}

/** Whatever the agent's umask. */
function makeDirectory(path: string, mode = 0o755): void {
  mkdirSync(path);
  chmodSync(path, mode);
}
