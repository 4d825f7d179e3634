/**
 * Posted to a collection under this type, a JSON list of objects is created side by side, each as if by its own
 * request. The answer lists, in the same order, each new object or the Status that refused it.
 */
export const BATCH_TYPE = "application/vnd.reddwarf.batch+json";
export const BATCH_SIZE_MAX = 64;
