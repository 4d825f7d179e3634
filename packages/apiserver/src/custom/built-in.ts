import type { CustomResourceDefinition, Draft } from "@reddwarf/core";
import bundle from "./own-kinds.generated.json";

const OWN = bundle.items as unknown as CustomResourceDefinition[];

/**
 * Kinds that every cluster serves, by `PLURAL.GROUP`. Each is described by a CRD that is not stored: its function is
 * called when the kind, or discovery, is first asked for.
 */
export const BUILT_IN_DEFINITIONS: Readonly<Record<string, () => Draft<CustomResourceDefinition>>> =
  Object.fromEntries(OWN.map((definition) => [definition.metadata.name, () => definition]));
