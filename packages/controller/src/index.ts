export type { ControllerOptions } from "./options";
export { startController } from "./start";
