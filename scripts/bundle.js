// Bundles the app in the current directory into dist/: plain JavaScript, no native addon, no node_modules.
import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { build } from "esbuild";
import { librariesIn } from "./notices.js";

const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));
const { bin, dependencies } = readJson("package.json");
const [program] = Object.values(bin);

rmSync("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: { [basename(program, ".js")]: "src/main.ts" },
  outdir: "dist",
  bundle: true,
  // What is loaded with import() gets a file of its own, and costs nothing until it is needed.
  splitting: true,
  chunkNames: "chunks/[name]-[hash]",
  format: "esm",
  platform: "node",
  target: "node20.20",
  // Comments go, but names stay for stack traces and profiles.
  minifyWhitespace: true,
  lineLimit: 160,
  loader: { ".lua": "text", ".sh": "text" },
  // Optional native speed-ups of ws.
  external: ["bufferutil", "utf-8-validate"],
  banner: {
    js: 'import { createRequire as requireAt } from "node:module"; const require = requireAt(import.meta.url);',
  },
  metafile: true,
  logLevel: "warning",
});
const libraries = librariesIn(metafile);

// The API server serves the `ui` that it finds beside its program.
if ("@reddwarf/dashboard" in dependencies) {
  const dashboard = "node_modules/@reddwarf/dashboard/dist";
  cpSync(`${dashboard}/ui`, "dist/ui", { recursive: true });
  libraries.push(...readJson(`${dashboard}/libraries.json`));
}
writeFileSync("dist/libraries.json", JSON.stringify(libraries, null, 2));
