import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import { UserError } from "@reddwarf/daemon";
import { pack } from "tar-stream";
import INIT from "../in-zone/init.sh";

const PINNED_BUSYBOX = {
  url: "https://busybox.net/downloads/binaries/1.35.0-x86_64-linux-musl/busybox",
  sha256: "6e123e7f3202a8c1e9b1f94d8941580a25135382b99e8d3e34fb858bba311348",
};
const DOWNLOAD_MS_MAX = 120_000;
const PT_INTERP = 3;

const DIRECTORIES = ["bin", "dev", "etc", "etc/init.d", "proc", "root", "sbin", "sys", "tmp", "var"];
/** Enough for init and the first lines of the zone's setup, which links the rest. */
const APPLETS = ["sh", "sleep", "rm", "mkdir", "chmod"];
const SETTINGS = {
  // lx boots only a distribution that it knows, and this is the one built on busybox. It edits the next two.
  "etc/alpine-release": "reddwarf\n",
  "etc/inittab": "",
  "etc/fstab": "",
  "etc/passwd": "root:x:0:0::/root:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n",
  "etc/group": "root:x:0:\nnogroup:x:65534:\n",
};

/** A tar of the root that lx zones boot: an init, and a static busybox from a file or else the pinned one. */
export async function lxBase(busyboxFile: string | undefined): Promise<Buffer> {
  const busybox = busyboxFile ? await readStatic(busyboxFile) : await download();
  const tar = pack();
  for (const name of DIRECTORIES)
    tar.entry({ name, type: "directory", mode: name === "tmp" ? 0o1777 : 0o755 });
  for (const [name, text] of Object.entries(SETTINGS)) tar.entry({ name, mode: 0o644 }, text);
  tar.entry({ name: "bin/busybox", mode: 0o755 }, busybox);
  tar.entry({ name: "sbin/init", mode: 0o755 }, INIT);
  for (const name of ["sbin/sh", ...APPLETS.map((applet) => `bin/${applet}`)]) {
    tar.entry({ name, type: "symlink", linkname: "../bin/busybox" });
  }
  tar.finalize();
  return buffer(tar);
}

async function readStatic(path: string): Promise<Buffer> {
  const program = await readFile(path);
  if (!isStaticElf(program)) throw new UserError(`${path} is not a statically linked 64-bit Linux program`);
  if (!program.includes("nsenter\0")) throw new UserError(`${path} is not a busybox that has nsenter`);
  return program;
}

function isStaticElf(program: Buffer): boolean {
  if (program.length < 64 || program.toString("latin1", 0, 5) !== "\x7fELF\x02") return false;
  const [start, size, count] = [program.readUInt32LE(32), program.readUInt16LE(54), program.readUInt16LE(56)];
  const headers = Array.from({ length: count }, (_, index) => start + index * size);
  return headers.every((at) => at + 4 <= program.length && program.readUInt32LE(at) !== PT_INTERP);
}

async function download(): Promise<Buffer> {
  const { url, sha256 } = PINNED_BUSYBOX;
  try {
    const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_MS_MAX) });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    const program = Buffer.from(await response.arrayBuffer());
    if (createHash("sha256").update(program).digest("hex") === sha256) return program;
    throw new Error("its checksum is wrong");
  } catch (error) {
    throw new UserError(
      `could not get ${url}: ${(error as Error).message}. Give a static one with --busybox`,
    );
  }
}
