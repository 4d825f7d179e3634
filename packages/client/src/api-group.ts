import { parseArgs } from "node:util";
import { checkApiGroup } from "@reddwarf/core";

/** The API group of an operator's kinds: `--api-group` on its command line, else `OPERATOR_API_GROUP`, else its own. */
export function apiGroup(own: string, args = process.argv.slice(2), env = process.env): string {
  const { values } = parseArgs({ args, strict: false, options: { "api-group": { type: "string" } } });
  const given = values["api-group"] ?? env.OPERATOR_API_GROUP;
  const group = given === undefined || given === "" ? own : String(given);
  const problem = checkApiGroup(group);
  if (problem) throw new TypeError(`the API group ${JSON.stringify(group)} ${problem}`);
  return group;
}
