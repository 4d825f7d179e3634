// What any client of the API needs.
export * from "./conditions";
export * from "./history";
export * from "./object";
export * from "./resource";
export * from "./resources.generated";
export * from "./status-error";
export * from "./time";
export type * from "./types.generated";
export * from "./watch-event";
