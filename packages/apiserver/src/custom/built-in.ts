import type { CustomResourceDefinition, Draft } from "@reddwarf/core";

/**
 * Kinds that every cluster serves, by `PLURAL.GROUP`. Each is described by a CRD that is not stored: its function is
 * called when the kind, or discovery, is first asked for.
 */
export const BUILT_IN_DEFINITIONS: Readonly<Record<string, () => Draft<CustomResourceDefinition>>> = {};
