// What API servers keep in the store for each other. No route serves it, and it has no history.

export const QUOTA_TURNS = "quotaturns.reddwarf.io";
export const SIGN_INS = "signins.reddwarf.io";

export const PRIVATE_COLLECTIONS: readonly string[] = [QUOTA_TURNS, SIGN_INS];
