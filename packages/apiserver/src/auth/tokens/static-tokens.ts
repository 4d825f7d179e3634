import { readFile } from "node:fs/promises";
import { UserError } from "@reddwarf/daemon";
import type { User } from "../user";

const CSV_FIELD = /,(?:"((?:[^"]|"")*)"|([^,"]*))/gy;

/** Reads the file of --token-auth-file, whose lines are `token,user,uid` or `token,user,uid,"group,group"`. */
export async function readTokenFile(path: string | undefined): Promise<Map<string, User>> {
  try {
    return parseTokens(path ? await readFile(path, "utf8") : "");
  } catch (error) {
    throw new UserError(`cannot use --token-auth-file ${path ?? ""}: ${(error as Error).message}`);
  }
}

/** An error never quotes a line, which holds a secret. */
export function parseTokens(csv: string): Map<string, User> {
  const users = new Map<string, User>();
  for (const [index, line] of csv.split("\n").entries()) {
    if (line.trim() === "") continue;
    const refuse = (problem: string) => new Error(`line ${index + 1} ${problem}`);
    const fields = splitFields(line.trim());
    if (!fields) throw refuse("has a stray quote");
    const [token = "", username, uid, groups = "", ...more] = fields;
    if (!/^\S+$/.test(token) || !username || uid === undefined) throw refuse("must be token,user,uid");
    if (more.length > 0) throw refuse('has too many fields: several groups go in quotes, as in "a,b"');
    if (users.has(token)) throw refuse("repeats an earlier token");
    const names = groups.split(",").map((name) => name.trim());
    users.set(token, { username, uid: uid || undefined, groups: names.filter(Boolean) });
  }
  return users;
}

function splitFields(line: string): string[] | undefined {
  const matches = [...`,${line}`.matchAll(CSV_FIELD)];
  if (matches.map(([text]) => text).join("") !== `,${line}`) return undefined;
  return matches.map(([, quoted, bare = ""]) => quoted?.replaceAll('""', '"') ?? bare.trim());
}
