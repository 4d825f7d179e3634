import type { ObjectMeta } from "./api/types.generated";
import type { Labels } from "./label-selector";
import { checkLabelValue } from "./names";

export const DEFAULT_BRAND = "reddwarf";
/** On a pod: the brand that it asks for. */
export const BRAND_ANNOTATION = "reddwarf.io/zone-brand";
/** On a pod: the RuntimeClass from whose handler the API server took its brand. */
export const RUNTIME_CLASS_ANNOTATION = "reddwarf.io/runtime-class";
/** On a node: the brands that it offers, with commas between them. */
export const BRANDS_LABEL = "reddwarf.io/zone-brands";
/** On a node: one label for each brand, which selectors can use and stock Kubernetes accepts. */
export const BRAND_LABEL_PREFIX = "brand.reddwarf.io/";

/** Reads `reddwarf, LX` as `reddwarf` and `lx`. */
export function parseBrandList(text: string): string[] {
  return [...new Set(text.split(",").map(canonicalBrand))].filter(Boolean);
}

/** What is wrong with a list of brands, if anything. Each must be fit for a label. */
export function checkBrandList(text: string): string | undefined {
  for (const brand of parseBrandList(text)) {
    const problem = checkLabelValue(brand);
    if (problem) return `the brand ${JSON.stringify(brand)} ${problem}`;
  }
  return undefined;
}

/** An unknown brand is returned as it is: the pod must wait for it, not run as something else. */
export function brandOfPod(pod: { metadata: ObjectMeta }, defaultBrand: string = DEFAULT_BRAND): string {
  return canonicalBrand(pod.metadata.annotations?.[BRAND_ANNOTATION] ?? "") || defaultBrand;
}

/** The brands that a node offers, or undefined if it says nothing about brands and so takes any pod. */
export function brandsOfNode(labels: Labels | undefined): string[] | undefined {
  const listed = labels?.[BRANDS_LABEL];
  const single = Object.entries(labels ?? {}).filter(([key]) => key.startsWith(BRAND_LABEL_PREFIX));
  if (listed === undefined && single.length === 0) return undefined;
  const offered = single
    .filter(([, value]) => value === "true")
    .map(([key]) => key.slice(BRAND_LABEL_PREFIX.length));
  return parseBrandList([listed, ...offered].join());
}

function canonicalBrand(brand: string): string {
  return brand.trim().toLowerCase();
}
