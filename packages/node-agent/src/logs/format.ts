// The CRI's log format has a record on each line: `<RFC 3339 time> <stdout|stderr> <F|P> <text>`.
// P marks a part of a line, which the next record goes on with.

export const LOG_BYTES_MAX = 10 * 2 ** 20;

export const NEWLINE = 0x0a;
const SPACE = 0x20;
const PARTIAL = 0x50;

export interface LogRecord {
  readonly time: string;
  readonly stream: string;
  /** With its newline, if it ends a line. */
  readonly text: Buffer;
  readonly endsLine: boolean;
}

/** The whole records in `bytes`, and how many bytes they take. What is no record is skipped. */
export function parseRecords(bytes: Buffer): { records: LogRecord[]; length: number } {
  const records: LogRecord[] = [];
  let start = 0;
  for (let end; (end = bytes.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
    const afterTime = bytes.indexOf(SPACE, start);
    const afterStream = afterTime < 0 ? -1 : bytes.indexOf(SPACE, afterTime + 1);
    if (afterStream < 0 || afterStream + 2 > end) continue;
    const endsLine = bytes[afterStream + 1] !== PARTIAL;
    records.push({
      time: bytes.toString("latin1", start, afterTime),
      stream: bytes.toString("latin1", afterTime + 1, afterStream),
      text: bytes.subarray(Math.min(afterStream + 3, end), endsLine ? end + 1 : end),
      endsLine,
    });
  }
  return { records, length: start };
}
