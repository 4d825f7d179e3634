// The notices of the libraries that a tarball holds, found from what went into its bundles.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { manifestOf } from "./tarball.js";

export const NOTICES = "THIRD-PARTY-NOTICES.txt";

/** Those that have code in the outputs of an esbuild run. */
export function librariesIn({ outputs }) {
  const directories = Object.values(outputs)
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .flatMap(([path]) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []);
  return [...new Set(directories)].map(libraryAt);
}

export function libraryAt(directory) {
  const { name, version, license, author } = manifestOf(directory);
  const texts = readdirSync(directory)
    .filter((file) => /^(licen[cs]e|copying|notice|copyright)/i.test(file))
    .map((file) => readFileSync(join(directory, file), "utf8").trim());
  if (!license && texts.length === 0)
    throw new Error(`${name} ${version} states no licence, so it can't be shipped`);
  return { name, version, license, author: author?.name ?? author, texts };
}

export function writeNotices(directory, libraries) {
  const sections = libraries.map(({ name, version, license, author, texts }) =>
    [
      `${name} ${version}${license ? ` (${license})` : ""}`,
      ...(author ? [`By ${author}`] : []),
      ...texts,
    ].join("\n\n"),
  );
  const heading = "This package holds code from the libraries below, each under its own licence.";
  const text = [heading, ...[...new Set(sections)].sort()].join(`\n\n${"=".repeat(80)}\n`);
  writeFileSync(join(directory, NOTICES), `${text}\n`);
}
