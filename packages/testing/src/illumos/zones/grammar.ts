// zonecfg's lexer. The commands' own shapes are in zonecfg.ts.
import { Failure } from "../call";

const VERBS =
  "add cancel clear commit create delete end exit export help info remove revert select set verify".split(
    " ",
  );

const KEYWORDS = new Set([
  ...VERBS,
  ...`zonename zonepath brand autoboot ip-type capped-cpu dedicated-cpu capped-memory pool limitpriv bootargs type
    value options allowed-address address physical defrouter dir special raw name match priv limit action ncpus
    locked swap importance cpu-shares max-lwps max-processes max-shm-memory max-shm-ids max-msg-ids max-sem-ids
    scheduling-class hostid user auths fs-allowed default lower upper net fs device rctl attr admin dataset
    security-flags global-nic mac-addr vlan-id property`.split(/\s+/),
]);

export class ScriptError extends Failure {}

/** The tokens of one command. */
export class Statement {
  private next = 0;

  constructor(
    readonly line: number,
    private readonly tokens: readonly string[],
  ) {}

  isOver(): boolean {
    return this.next >= this.tokens.length;
  }

  accept(token: string): boolean {
    const matches = this.tokens[this.next] === token;
    if (matches) this.next++;
    return matches;
  }

  expect(token: string): void {
    if (!this.accept(token)) throw this.syntaxError();
  }

  keyword(): string {
    return this.take((token) => KEYWORDS.has(token));
  }

  /** Quoted, or bare and no keyword. There are no escapes. */
  value(): string {
    const token = this.take((token) => !KEYWORDS.has(token) && /^[^=[\]()]/.test(token) && token !== ",");
    return token.replace(/^"(.*?)["\n]$/s, "$1");
  }

  /** `[a,b]`, or one value. */
  list(): string[] {
    if (!this.accept("[")) return [this.value()];
    const values = [];
    while (!this.accept("]")) {
      if (values.length > 0) this.expect(",");
      values.push(this.value());
    }
    return values;
  }

  /** `name=value` up to the end. */
  pairs(): [string, string][] {
    const pairs: [string, string][] = [];
    while (!this.isOver()) {
      const name = this.keyword();
      this.expect("=");
      pairs.push([name, this.value()]);
    }
    return pairs;
  }

  end(): void {
    if (!this.isOver()) throw this.syntaxError();
  }

  syntaxError(): ScriptError {
    return new ScriptError(`syntax error on line ${this.line} at '${this.tokens[this.next] ?? "\\n"}'`);
  }

  private take(fits: (token: string) => boolean): string {
    const token = this.tokens[this.next];
    if (token === undefined || !fits(token)) throw this.syntaxError();
    this.next++;
    return token;
  }
}

/** A last command without a newline or a `;` is dropped. */
export function* statementsOf(script: string): Generator<Statement> {
  const outside = /[ \t]*("[^"\n]*["\n]|[^ \t\n";=[\]()]+|[^ \t])/y;
  const inList = /[ \t]*("[^"\n]*["\n]|[^ \t\n",;=[\]()]+|[^ \t])/y;
  const tokens: string[] = [];
  for (let at = 0, line = 1; ;) {
    const lexer = tokens.lastIndexOf("[") > tokens.lastIndexOf("]") ? inList : outside;
    lexer.lastIndex = at;
    const token = lexer.exec(script)?.[1];
    if (token === undefined) return;
    at = lexer.lastIndex;
    if (tokens.length === 0 && token.startsWith("#")) at = `${script}\n`.indexOf("\n", at);
    else if (token !== "\n" && token !== ";") tokens.push(token);
    else if (tokens.length > 0) yield new Statement(line, tokens.splice(0));
    if (token.endsWith("\n")) line++;
  }
}
