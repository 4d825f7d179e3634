export interface User {
  readonly username: string;
  readonly uid?: string;
  readonly groups: readonly string[];
  readonly extra?: Readonly<Record<string, string[]>>;
}

export const MASTERS_GROUP = "system:masters";
export const AUTHENTICATED_GROUP = "system:authenticated";

export const ANONYMOUS: User = { username: "system:anonymous", groups: ["system:unauthenticated"] };
/** The author of what the API server writes on its own account. */
export const API_SERVER: User = { username: "system:apiserver", groups: [MASTERS_GROUP] };
