export { type SchedulerOptions, startScheduler } from "./daemon";
