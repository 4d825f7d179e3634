type Log = (fields: object, message: string) => void;

/** The part of a logger that this package uses. A pino logger is one. */
export interface Logger {
  debug: Log;
  info: Log;
  warn: Log;
  error: Log;
}
