// Bundles the dashboard into dist/ui, which the programs that serve it take into their own dist.
import { cpSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { librariesIn } from "../../scripts/notices.js";

/** The client and the scheduler are written for Node, and the page takes only the parts that need none of it. */
const withoutNode = {
  name: "without-node",
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /^(node:|ws$)/ }, () => ({ external: true, sideEffects: false }));
    // A page has no command line that could move a kind to another group.
    onLoad({ filter: /client.src.api-group\.ts$/ }, () => ({
      contents: "export const apiGroup = (own) => own;",
    }));
  },
};

rmSync("dist", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: { main: "src/main.tsx", style: "src/styles/index.css" },
  outdir: "dist/ui",
  bundle: true,
  splitting: true,
  chunkNames: "chunks/[name]-[hash]",
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  minify: true,
  plugins: [withoutNode],
  metafile: true,
  logLevel: "warning",
});

for (const [file, { imports }] of Object.entries(metafile.outputs)) {
  const missing = imports.find(({ external }) => external);
  if (missing) throw new Error(`${file} needs ${missing.path}, which a browser doesn't have`);
}
cpSync("public", "dist/ui", { recursive: true });
writeFileSync("dist/libraries.json", JSON.stringify(librariesIn(metafile), null, 2));
