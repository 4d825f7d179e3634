import { join } from "node:path";
import { readFileIfPresent, UserError, writeFileAtomically } from "@reddwarf/daemon";

/** Of all that is in the agent's directory. docs/architecture.md says what each has changed. */
const FORMAT = 2;
/** The first release wrote none down. */
const UNMARKED_FORMAT = 1;
export const FORMAT_FILE = "format";

/** Refuses a directory that this release would misread. */
export async function checkFormat(directory: string): Promise<number> {
  const path = join(directory, FORMAT_FILE);
  const text = (await readFileIfPresent(path))?.trim();
  if (text === undefined) return UNMARKED_FORMAT;
  if (!/^[1-9]\d*$/.test(text))
    throw new UserError(
      `${path} is damaged: it must hold the number of the directory's format, which this release writes as ${FORMAT}`,
    );
  if (Number(text) <= FORMAT) return Number(text);
  throw new UserError(
    `${directory} has format ${text}, and this release knows none after ${FORMAT}: run the newer release that wrote it`,
  );
}

/** For the holder of the directory. Format 2 only adds to format 1, so the number is all that has to change. */
export async function migrateFormat(directory: string): Promise<void> {
  if ((await checkFormat(directory)) < FORMAT)
    await writeFileAtomically(join(directory, FORMAT_FILE), `${FORMAT}\n`);
}
