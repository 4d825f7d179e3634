import { isUtf8 } from "node:buffer";
import { setImmediate } from "node:timers/promises";
import { Composer, type CST, Document, Lexer, Parser, visit } from "yaml";
import { type Decoded, DecodeError, NESTING_MAX, tooDeep, toUtf8 } from "./syntax";
import { resolvePlain } from "./yaml-scalars";
import { yamlToJson } from "./yaml-values";

/** Of one document: some 50,000 lines. Time and memory go by tokens, and 3 MiB can hold millions. */
const TOKENS_MAX = 400_000;
const TOKENS_PER_TURN = 4000;
/** The parser also holds the document, the scalar that it is at, and a key that may yet open a map. */
const PARSER_DEPTH_MAX = NESTING_MAX + 3;
const LARGE_BODY_BYTES = 64 * 1024;

export function writeYaml(value: unknown): string {
  const document = new Document(value, {
    compat: "yaml-1.1",
    aliasDuplicateObjects: false,
    sortMapEntries: true,
  });
  visit(document, {
    Scalar(_key, scalar) {
      const { value: text } = scalar;
      if (typeof text === "string" && needsQuotes(text)) scalar.type = "QUOTE_DOUBLE";
    },
  });
  return document.toString({ lineWidth: 0, indentSeq: false, doubleQuotedAsJSON: true });
}

/** Where Kubernetes would read something else, or white space would be lost in a block. */
function needsQuotes(text: string): boolean {
  return text === "<<" || resolvePlain(text) !== text || /^\s|[ \t]\n/.test(text);
}

/** The documents of a YAML or JSON file, less the empty ones. Throws a DecodeError that says where the fault is. */
export function readYamlDocuments(bytes: Uint8Array): Decoded[] {
  return [...readInSteps(toUtf8(bytes))].filter((step) => step !== undefined);
}

let largeBodies: Promise<unknown> = Promise.resolve();

/** Other requests get their turns meanwhile. Large bodies go one at a time, since their trees are far larger still. */
export function readYamlBody(utf8: Buffer): Promise<Decoded> {
  if (utf8.length < LARGE_BODY_BYTES) return readOnlyDocument(utf8);
  const decoded = largeBodies.then(() => readOnlyDocument(utf8));
  largeBodies = decoded.then(
    () => undefined,
    () => undefined,
  );
  return decoded;
}

async function readOnlyDocument(utf8: Buffer): Promise<Decoded> {
  let only: Decoded | undefined;
  for (const step of readInSteps(utf8)) {
    if (!step) await setImmediate();
    else if (only) throw new DecodeError("it holds several documents, and a request takes one");
    else only = step;
  }
  return only ?? { value: null, duplicateFields: [] };
}

/** Yields each document, and `undefined` wherever it is time for a pause. */
function* readInSteps(utf8: Buffer): Generator<Decoded | undefined> {
  if (!isUtf8(utf8)) throw new DecodeError("it is neither UTF-8 nor UTF-16 with a byte order mark");
  const text = utf8.toString().replace(/\r\n?/g, "\n");
  const parser = new Parser();
  const composer = strictComposer(text);
  let [tokens, steps] = [0, 0];

  function* finish(documents: Iterable<Document.Parsed>): Generator<Decoded> {
    for (const { errors, contents } of documents) {
      if (errors[0]) throw syntaxError(text, errors[0].pos[0], errors[0].message);
      const decoded = yamlToJson(contents);
      if (decoded.value === null) continue;
      tokens = 0;
      yield decoded;
    }
  }

  function* compose(trees: Iterable<CST.Token>): Generator<Decoded> {
    for (const tree of trees) {
      if (tree.type === "error") throw syntaxError(text, tree.offset, tree.message);
      yield* finish(composer.next(tree));
    }
  }

  for (const token of new Lexer().lex(text)) {
    yield* compose(parser.next(token));
    if (parser.stack.length > PARSER_DEPTH_MAX) throw tooDeep();
    tokens += 1 + innerLineBreaks(token);
    if (tokens > TOKENS_MAX) throw new DecodeError(`it has more than ${TOKENS_MAX} tokens; use JSON`);
    if (++steps % TOKENS_PER_TURN === 0) yield;
  }
  yield* compose(parser.end());
  yield* finish(composer.end());
}

type Position = number | readonly [number, number] | { readonly offset: number };

/** Stops at the first fault. Left alone, a composer builds an Error for each of what may be a million. */
function strictComposer(text: string): Composer {
  let first: DecodeError | undefined;
  const onError = (at: Position, _code: string, problem: string, isWarning?: boolean) => {
    if (isWarning) return;
    const offset = typeof at === "number" ? at : "offset" in at ? at.offset : at[0];
    throw (first ??= syntaxError(text, offset, problem));
  };
  const composer = new Composer({ schema: "failsafe", resolveKnownTags: false, uniqueKeys: false });
  Object.assign(composer, { onError });
  return composer;
}

/** Each line of a long scalar costs about as much as a token. */
function innerLineBreaks(token: string): number {
  let count = 0;
  for (let at = 0; (at = token.indexOf("\n", at + 1)) > 0;) count++;
  return count;
}

function syntaxError(text: string, offset: number, problem: string): DecodeError {
  const before = text.slice(0, offset);
  const column = offset - before.lastIndexOf("\n");
  return new DecodeError(`line ${before.split("\n").length}, column ${column}: ${problem.slice(0, 200)}`);
}
