// `@reddwarf/client/undo`: reading history and taking changes back. It runs in a browser too.
export { type Api, changesOf, readChanges } from "./api";
export { carryOutUndo, type StepOutcome } from "./carry-out";
export { differenceOf, type DifferenceLine } from "./difference";
export { planUndo } from "./plan";
export { UndoError, type UndoPlan, type UndoStep } from "./step";
