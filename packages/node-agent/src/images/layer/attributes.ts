import { chmod, lchown, lutimes } from "node:fs/promises";

export const IS_ROOT = process.getuid?.() === 0;

export interface Attributes {
  readonly uid: number;
  readonly gid: number;
  readonly mode: number;
  readonly mtime: Date;
}

export const PLAIN_DIRECTORY: Attributes = { uid: 0, gid: 0, mode: 0o755, mtime: new Date(0) };

const OWNER_ACCESS = { file: 0o600, directory: 0o700 };

/**
 * Without root, files stay the user's own. They lose set-uid and set-gid, which would lend out that user,
 * and stay open to their owner, as they would be to root.
 */
export async function setAttributes(
  path: string,
  kind: "file" | "directory" | "symlink",
  { uid, gid, mode, mtime }: Attributes,
): Promise<void> {
  // First, since a change of owner clears set-uid.
  if (IS_ROOT) await lchown(path, uid, gid);
  if (kind !== "symlink") await chmod(path, IS_ROOT ? mode & 0o7777 : (mode & 0o1777) | OWNER_ACCESS[kind]);
  await lutimes(path, mtime, mtime);
}
