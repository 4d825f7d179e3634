// Packs @reddwarf/client with its types and its dependencies: `node scripts/pack-client.js DIRECTORY`.
import { cpSync, mkdirSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { build } from "esbuild";
import typescript from "typescript";
import { librariesIn, libraryAt, writeNotices } from "./notices.js";
import { manifestOf, packStaged, REPOSITORY } from "./tarball.js";

const PACKAGES = join(REPOSITORY, "packages");
const CLIENT = join(PACKAGES, "client");
const { name, version, description, type, exports: sources, dependencies } = manifestOf(CLIENT);
const entries = Object.fromEntries(Object.entries(sources).filter(([subpath]) => subpath !== "./own-kinds"));
/** They travel in the tarball, so it installs without a registry. */
const LIBRARIES = {
  ...Object.fromEntries(
    Object.keys(dependencies)
      .filter((library) => !library.startsWith("@reddwarf/"))
      .map((library) => [library, join(CLIENT, "node_modules", library)]),
  ),
  "@types/ws": join(REPOSITORY, "node_modules", "@types/ws"),
};

/** One file for each source, with every import of ours made a relative path, as Node's resolution wants it. */
function writeTypes(directory) {
  const { config } = typescript.readConfigFile(join(REPOSITORY, "tsconfig.json"), typescript.sys.readFile);
  const emitting = { noEmit: false, incremental: false, declaration: true, emitDeclarationOnly: true };
  const { options } = typescript.convertCompilerOptionsFromJson(config.compilerOptions, REPOSITORY);
  Object.assign(options, emitting, {
    rootDir: PACKAGES,
    // Found through node_modules, core would count as a library, whose types are not written.
    paths: {
      "@reddwarf/core": [join(PACKAGES, "core/src")],
      "@reddwarf/core/api": [join(PACKAGES, "core/src/api")],
    },
    typeRoots: [join(REPOSITORY, "node_modules/@types")],
  });
  const roots = Object.values(entries).map((entry) => join(CLIENT, entry));
  const program = typescript.createProgram(roots, options);
  const { diagnostics } = program.emit(undefined, (_path, text, _mark, _onError, [{ fileName: source }]) => {
    const linked = text.replace(/(?<=from "|import\(")(\.|@reddwarf\/)[^"]*/g, (specifier) => {
      const { resolvedModule } = typescript.resolveModuleName(specifier, source, options, typescript.sys);
      return `./${relative(dirname(source), resolvedModule.resolvedFileName).replace(/\.ts$/, ".js")}`;
    });
    const path = join(directory, typesOf(source));
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, linked);
  });
  if (diagnostics.length > 0)
    throw new Error(typescript.flattenDiagnosticMessageText(diagnostics[0].messageText, "\n"));
}

const typesOf = (source) => `./types/${relative(PACKAGES, source).replace(/\.ts$/, ".d.ts")}`;

async function stage(directory) {
  const { metafile } = await build({
    entryPoints: Object.values(entries).map((entry) => join(CLIENT, entry)),
    outdir: join(directory, "dist"),
    external: Object.keys(LIBRARIES),
    ...{
      bundle: true,
      metafile: true,
      splitting: true,
      format: "esm",
      platform: "node",
      target: "node20.20",
      logLevel: "warning",
    },
  });
  writeTypes(directory);
  writeNotices(directory, [...librariesIn(metafile), ...Object.values(LIBRARIES).map(libraryAt)]);
  cpSync(join(REPOSITORY, "docs/operators.md"), join(directory, "README.md"));

  const versions = {};
  for (const [library, path] of Object.entries(LIBRARIES)) {
    cpSync(realpathSync(path), join(directory, "node_modules", library), { recursive: true });
    versions[library] = manifestOf(path).version;
  }
  const exports = Object.fromEntries(
    Object.entries(entries).map(([subpath, entry]) => [
      subpath,
      { types: typesOf(join(CLIENT, entry)), default: entry.replace(/^\.\/src(.*)\.ts$/, "./dist$1.js") },
    ]),
  );
  const { engines } = manifestOf(REPOSITORY);
  const manifest = {
    name,
    version,
    description,
    type,
    engines,
    exports,
    dependencies: versions,
    bundleDependencies: true,
  };
  writeFileSync(join(directory, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
}

await packStaged(stage, process.argv[2]);
