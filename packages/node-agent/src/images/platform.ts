/** In the words of image indexes, which are Go's: linux, amd64. */
export interface Platform {
  readonly os: string;
  readonly architecture: string;
  readonly variant?: string;
}

const ARCHITECTURES: Record<string, string> = { x64: "amd64", ia32: "386", ppc64: "ppc64le" };
/** The variant that is meant where none is named. */
const PLAIN_VARIANTS: Record<string, string> = { amd64: "v1", arm64: "v8", arm: "v7" };

/** What this host can run, best first. */
export function hostPlatforms(): Platform[] {
  const architecture = ARCHITECTURES[process.arch] ?? process.arch;
  const systems = process.platform === "sunos" ? ["illumos", "linux"] : ["linux"];
  return systems.map((os) => ({ os, architecture }));
}

export function formatPlatform({ os, architecture, variant }: Platform): string {
  return [os, architecture, variant].filter(Boolean).join("/");
}

export function samePlatform(a: Platform, b: Platform): boolean {
  const spell = (platform: Platform) =>
    formatPlatform({ ...platform, variant: platform.variant ?? PLAIN_VARIANTS[platform.architecture] });
  return spell(a) === spell(b);
}
