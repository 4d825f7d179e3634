export { validateDefinition } from "./definition";
export { validateCustomObject, validateCustomStatus } from "./object";
export { definitionWarnings } from "./warnings";
