import type { SyntaxCheck } from "@reddwarf/core";

export const checkNoBacksteps: SyntaxCheck = (path) =>
  path.split("/").includes("..") ? "must not contain '..'" : undefined;

export const checkDescendingPath: SyntaxCheck = (path) =>
  path.startsWith("/") ? "must be a relative path" : checkNoBacksteps(path);

/** In a volume of files, names that start with two dots are kept for its atomic updates. */
export const checkFilePath: SyntaxCheck = (path) =>
  checkDescendingPath(path) ?? (path.startsWith("..") ? "must not start with '..'" : undefined);
