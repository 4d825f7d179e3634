export * from "./cluster";
export * from "./host";
export * from "./http";
export * from "./needs";
export * from "./program";
export * from "./redis";
export * from "./until";
export * from "./watch";
