export type Finding =
  | { readonly verdict: "ok" | "skipped"; readonly text: string }
  /** A problem would stop `up`, or every pod. A warning costs something less. */
  | { readonly verdict: "warning" | "problem"; readonly text: string; readonly mend: string };

export const ok = (text: string): Finding => ({ verdict: "ok", text });
export const skipped = (text: string): Finding => ({ verdict: "skipped", text });
export const warning = (text: string, mend: string): Finding => ({ verdict: "warning", text, mend });
export const problem = (text: string, mend: string): Finding => ({ verdict: "problem", text, mend });

export const isProblem = ({ verdict }: Finding): boolean => verdict === "problem";

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** What `look` finds, or the problem that it throws. */
export async function attempt(mend: string, look: () => Finding | Promise<Finding>): Promise<Finding> {
  try {
    return await look();
  } catch (error) {
    return problem(messageOf(error), mend);
  }
}
