import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { writeFileAtomically } from "@reddwarf/daemon";

/** An opener that is still running by then is the browser itself. */
const FAILURE_MS_MAX = 1000;

/** Every user of a host can read a command line, so the browser is given a private file that leads to the link. */
export async function openInBrowser(link: string): Promise<void> {
  const directory = join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "reddwarf");
  const path = join(directory, "sign-in.html");
  await mkdir(directory, { recursive: true, mode: 0o700 });
  await writeFileAtomically(path, pageLeadingTo(link));

  const opener = process.env.BROWSER || (process.platform === "darwin" ? "open" : "xdg-open");
  const child = spawn(opener, [pathToFileURL(path).href], { stdio: "ignore", detached: true });
  child.unref();
  const [code] = (await Promise.race([once(child, "exit"), setTimeout(FAILURE_MS_MAX, [0])])) as unknown[];
  if (code !== 0) throw new Error(`${opener} failed`);
}

function pageLeadingTo(link: string): string {
  const escaped = link.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
  return `<!doctype html><title>Reddwarf</title><meta http-equiv="refresh" content="0; url=${escaped}">\n`;
}
