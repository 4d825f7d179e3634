export { type ApiserverOptions, type RunningApiserver, startApiserver } from "./server";
