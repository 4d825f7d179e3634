import type { StatusCause, SyntaxCheck } from "@reddwarf/core";

/** One hostile object must not earn an answer of many megabytes. */
const CAUSES_MAX = 200;
const VALUE_LENGTH_MAX = 300;

/** A place in the object being validated, where problems are reported. Its path is spelled only then. */
export class Field {
  private constructor(
    private readonly causes: StatusCause[],
    private readonly parent?: Field,
    private readonly step: string | number = "",
    private readonly isKey = false,
  ) {}

  /** Runs `validate` from the object's root, and returns what it found. */
  static collect(validate: (root: Field) => void): StatusCause[] {
    const causes: StatusCause[] = [];
    validate(new Field(causes));
    return causes;
  }

  /** A field by name, or a list's item by index. */
  at(step: string | number): Field {
    return new Field(this.causes, this, step, typeof step === "number");
  }

  /** A map's entry: `limits[cpu]`. */
  key(key: string): Field {
    return new Field(this.causes, this, key, true);
  }

  get path(): string {
    const above = this.parent?.path ?? "";
    if (this.isKey) return `${above}[${this.step}]`;
    return above ? `${above}.${this.step}` : String(this.step);
  }

  /** How many problems have been found so far, anywhere in the object. */
  get problemCount(): number {
    return this.causes.length;
  }

  get root(): Field {
    return new Field(this.causes);
  }

  /** Whether a problem with one of these reasons has been found, anywhere in the object. */
  hasProblem(reasons: readonly string[]): boolean {
    return this.causes.some(({ reason = "" }) => reasons.includes(reason));
  }

  /** Returns what `validate` finds at this place, which counts only if it is then accepted. */
  trial(validate: (field: Field) => void): StatusCause[] {
    const causes: StatusCause[] = [];
    validate(new Field(causes, this.parent, this.step, this.isKey));
    return causes;
  }

  accept(causes: readonly StatusCause[]): void {
    this.causes.push(...causes.slice(0, CAUSES_MAX - this.causes.length));
  }

  required(detail?: string): void {
    this.report("FieldValueRequired", "Required value", detail);
  }

  invalid(value: unknown, detail: string): void {
    this.report("FieldValueInvalid", `Invalid value: ${show(value)}`, detail);
  }

  mistyped(value: unknown, detail: string): void {
    this.report("FieldValueTypeInvalid", `Invalid value: ${show(value)}`, detail);
  }

  forbidden(detail: string): void {
    this.report("FieldValueForbidden", "Forbidden", detail);
  }

  duplicate(value: unknown, detail?: string): void {
    this.report("FieldValueDuplicate", `Duplicate value: ${show(value)}`, detail);
  }

  notFound(value: unknown): void {
    this.report("FieldValueNotFound", `Not found: ${show(value)}`);
  }

  notSupported(value: unknown, supported: readonly string[]): void {
    this.report(
      "FieldValueNotSupported",
      `Unsupported value: ${show(value)}`,
      `supported values: ${supported.map(show).join(", ")}`,
    );
  }

  tooLong(lengthMax: number, unit = "bytes"): void {
    this.report("FieldValueTooLong", "Too long", `may not be more than ${lengthMax} ${unit}`);
  }

  tooMany(count: number, countMax: number): void {
    this.report("FieldValueTooMany", `Too many: ${count}`, `must have at most ${countMax} items`);
  }

  check(value: string, syntax: SyntaxCheck): void {
    const problem = syntax(value);
    if (problem) this.invalid(value, problem);
  }

  private report(reason: string, summary: string, detail?: string): void {
    if (this.causes.length >= CAUSES_MAX) return;
    this.causes.push({ reason, message: detail ? `${summary}: ${detail}` : summary, field: this.path });
  }
}

function show(value: unknown): string {
  const text = JSON.stringify(value ?? null);
  return text.length > VALUE_LENGTH_MAX ? `${text.slice(0, VALUE_LENGTH_MAX)}...` : text;
}
