export const REDACTED = "[redacted]";

const SECRET_WORD =
  "password|passwd|secret|token|signature|credential|authorization|auth|api[-_]?key|key-data";

/** Each pattern's first group is kept, and the rest of its match is the secret. None can backtrack far. */
const KINDS: readonly RegExp[] = [
  // A private key, even one that is cut short.
  /()-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----[^-]*(?:-----END [A-Z ]{0,20}-----)?/g,
  // Up to the last "@", since a password that wasn't escaped may hold one.
  /(:\/\/[^\s/:@]{0,256}:)(?!\d{1,5}\/)[^\s"]{1,512}(?=@)/g,
  // Unless a plain word follows.
  /\b((?:Bearer|Basic) )(?![a-z]{1,16}\b(?![-~+/=]|\.\w))[\w.~+/=-]{8,}/g,
  /(bearer\.authorization\.k8s\.io\.)[\w-]+/g,
  // A JSON Web Token, and the second half of a join token.
  /()(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*/g,
  /(\b[0-9a-f]{8}\.)[0-9a-f]{32}\b/g,
  // The dashboard's tickets and sessions.
  /(reddwarf-(?:ticket|session)\.)[\w.-]+/g,
  // In a query, a variable or a flag, and then in JSON.
  new RegExp(`((?:${SECRET_WORD}|\\bsig)=)[^\\s&"']+`, "gi"),
  new RegExp(`((?:${SECRET_WORD})\\\\?": ?\\\\?")[^"]*?(?=\\\\?"|$)`, "gi"),
  // Where errors quote what they were given: a Secret's value, text that is no JSON, an argument that Node refuses.
  /(\b(?:data|stringData)(?:\[[^\]]{0,253}\]|\.[\w.-]{1,253})?: Invalid value: )"(?:[^"\\]|\\.)*"/g,
  /(Unexpected token )'.{1,2}', .{0,80} is not valid JSON/gs,
  /(without null bytes\. Received ).*/g,
];

/** Text without whatever in it has the shape of a secret. */
export function redact(text: string): string {
  return KINDS.reduce((rest, kind) => rest.replace(kind, `$1${REDACTED}`), text);
}

const SECRET_FIELD = new RegExp(`(?:${SECRET_WORD}|cookie|privateKey|^data|^stringData)$`, "i");

/** A reviver or replacer for JSON, which also knows a secret by the name of its field. */
export function redactField(name: string, value: unknown): unknown {
  if (SECRET_FIELD.test(name)) return REDACTED;
  return typeof value === "string" ? redact(value) : value;
}

/** Its stack and its causes'. Not its other fields: a Redis error carries the command, with all that it wrote. */
export function describeError(error: unknown, depth = 0): string {
  if (!(error instanceof Error)) return redact(String(error));
  const own = redact(error.stack ?? String(error));
  return error.cause && depth < 4 ? `${own}\ncaused by ${describeError(error.cause, depth + 1)}` : own;
}
