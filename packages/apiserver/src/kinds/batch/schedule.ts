import { parseSchedule, ScheduleError, type SyntaxCheck } from "@reddwarf/core";

export const checkSchedule: SyntaxCheck = (schedule) => {
  try {
    parseSchedule(schedule);
    return undefined;
  } catch (error) {
    if (error instanceof ScheduleError) return error.message;
    throw error;
  }
};

export const checkTimeZone: SyntaxCheck = (name) =>
  isTimeZone(name) ? undefined : "must be a zone of the IANA database, such as Europe/Lisbon";

/** Intl knows further abbreviations, such as PST, that the database doesn't. */
const THREE_LETTER_ZONES = "CET EET EST GMT HST MET MST PRC ROC ROK UCT UTC WET".split(" ");

function isTimeZone(name: string): boolean {
  if (name.length === 3) return THREE_LETTER_ZONES.includes(name);
  // Intl also takes offsets, and names in any letter case.
  if (!/^[A-Z][-+\w]*(\/[A-Z][-+\w]*)*$/.test(name)) return false;
  try {
    const known = new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone;
    return known === name || known.toLowerCase() !== name.toLowerCase();
  } catch {
    return false;
  }
}
