type Log = (fields: object, message: string) => void;

/** The part of a logger that this package uses. A pino logger is one. */
export interface Logger {
  debug: Log;
  info: Log;
  warn: Log;
  error: Log;
}

/** JSON lines on standard error, without `debug`. */
export function jsonLogger(): Logger {
  const at = (level: string): Log => {
    return (fields, msg) => {
      const line = { level, time: new Date().toISOString(), ...fields, msg };
      console.error(
        JSON.stringify(line, (_key, value: unknown) => (value instanceof Error ? value.stack : value)),
      );
    };
  };
  return { debug: () => undefined, info: at("info"), warn: at("warn"), error: at("error") };
}
