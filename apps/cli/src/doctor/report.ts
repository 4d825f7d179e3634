import { styleText } from "node:util";
import { type Finding, isProblem } from "@reddwarf/node-agent/doctor";

const COLOURS = { ok: "green", skipped: "gray", warning: "yellow", problem: "red" } as const;
const INDENT = " ".repeat("problem  ".length);

/** Prints findings as they come. */
export class Report {
  private readonly findings: Finding[] = [];

  constructor(private readonly output: NodeJS.WriteStream) {}

  get hasProblems(): boolean {
    return this.findings.some(isProblem);
  }

  add(...findings: Finding[]): void {
    for (const finding of findings) {
      const { verdict, text } = finding;
      const isColoured = this.output.isTTY && this.output.hasColors();
      const label = isColoured ? styleText(COLOURS[verdict], verdict) : verdict;
      const lines = `${text.trim()}\n${"mend" in finding ? finding.mend : ""}`.trim();
      this.output.write(`${label}${INDENT.slice(verdict.length)}${lines.replace(/\n+/g, `\n${INDENT}`)}\n`);
      this.findings.push(finding);
    }
  }

  sumUp(ifWell: string): void {
    const { length } = this.findings.filter(isProblem);
    this.output.write(`\n${length === 0 ? ifWell : `Found ${length} problem${length === 1 ? "" : "s"}.`}\n`);
  }
}
