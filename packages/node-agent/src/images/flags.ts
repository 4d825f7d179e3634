import { Quantity } from "@reddwarf/core";
import { flag, type Option, refuseFlag, wholeNumber } from "@reddwarf/daemon";
import type { Platform } from "./platform";
import { canonicalRegistry, isRegistryHost } from "./reference";

export interface Mirror {
  readonly registry: string;
  readonly url: string;
}

/** What `imageFlags` parse to. */
export interface ImageFlags {
  readonly registryMirrors?: readonly Mirror[];
  readonly registryMirrorsOnly?: boolean;
  readonly insecureRegistries?: readonly string[];
  readonly maxImageSize?: number;
  readonly imageGcHighThreshold?: number;
  readonly imageGcLowThreshold?: number;
}

export const IMAGE_DEFAULTS = {
  maxImageSize: 32 * 2 ** 30,
  imageGcHighThreshold: 85,
  imageGcLowThreshold: 80,
};

/** The flags that an agent passes on to its store. */
export function imageFlags(): Option[] {
  const threshold = (name: string, description: string, standard: number) =>
    flag(`--image-gc-${name}-threshold <percent>`, description)
      .argParser(wholeNumber(0, 100))
      .default(standard);
  return [
    ...registryFlags(),
    sizeFlag(),
    threshold(
      "high",
      "remove unused images when the disk is fuller than this",
      IMAGE_DEFAULTS.imageGcHighThreshold,
    ),
    threshold(
      "low",
      "stop removing images when the disk is only this full",
      IMAGE_DEFAULTS.imageGcLowThreshold,
    ),
  ];
}

export function registryFlags(): Option[] {
  return [
    flag("--registry-mirrors <registry=url,...>", "where to look first for a registry's images").argParser(
      listOf(mirror),
    ),
    flag("--registry-mirrors-only", "never fall back from mirrors to their registry"),
    flag(
      "--insecure-registries <host,...>",
      "registries that may use plain HTTP, or any certificate",
    ).argParser(listOf(registryHost)),
  ];
}

export function sizeFlag(): Option {
  return flag("--max-image-size <quantity>", "refuse an image that unpacks to more than this")
    .argParser(byteCount)
    .default(IMAGE_DEFAULTS.maxImageSize, "32Gi");
}

export function platformFlag(): Option {
  return flag(
    "--platforms <os/arch,...>",
    "which images to take from an index, best first (default: this host's)",
  ).argParser(listOf(platform));
}

function listOf<T>(parse: (item: string) => T): (text: string, earlier?: T[]) => T[] {
  return (text, earlier = []) => [...earlier, ...text.split(",").filter(Boolean).map(parse)];
}

function registryHost(text: string): string {
  return isRegistryHost(text)
    ? canonicalRegistry(text)
    : refuseFlag("must name registries as images do, such as registry.example.com:5000");
}

function mirror(text: string): Mirror {
  const [, registry = "", url = ""] = /^(.*?)=(https?:\/\/[^@?#]+)$/.exec(text) ?? [];
  if (!URL.canParse(url))
    refuseFlag("must be like docker.io=https://mirror.example.com, with no login in it");
  return { registry: registryHost(registry), url };
}

function platform(text: string): Platform {
  const [, os, architecture, variant] = /^(\w+)\/(\w+)(?:\/(\w+))?$/.exec(text) ?? [];
  return os && architecture
    ? { os, architecture, variant }
    : refuseFlag("must be like linux/amd64 or linux/arm/v7");
}

function byteCount(text: string): number {
  try {
    const bytes = Number(Quantity.parse(text).units);
    if (bytes > 0) return bytes;
  } catch {
    // Refused below.
  }
  return refuseFlag("must be a size above zero, such as 500Mi or 32Gi");
}
