import { attach } from "../streams/attach";
import { exec } from "../streams/exec";
import { acceptClient, type StreamOptions } from "../streams/remote-client";
import { type Call, containerAt, HttpError, isOn, type Route } from "./route";

const STATUS = { kind: "Status", apiVersion: "v1", metadata: {} };
const SUCCESS = { ...STATUS, status: "Success" };

/** `/exec/<namespace>/<pod>[/<uid>]/<container>?command=…&input=1&output=1&error=1&tty=1` */
export const execRoute: Route = async (call) => {
  const command = call.query.getAll("command");
  if (!command[0]) throw new HttpError(400, "a command is needed");
  if (command.some((word) => word.includes("\0")))
    throw new HttpError(400, "a command can't hold a NUL byte");
  const { run } = runningContainerAt(call);
  const client = await acceptClient(call, streamOptions(call.query));
  await client.finish(await exec(run, command, client, call.signal).then(exitStatus, failure));
};

/** `/attach/<namespace>/<pod>[/<uid>]/<container>?input=1&output=1&error=1&tty=1` */
export const attachRoute: Route = async (call) => {
  const options = streamOptions(call.query);
  const { run, spec, which } = runningContainerAt(call);
  if (options.stdin && !(spec.stdin && run.openInput)) throw new HttpError(400, `${which} takes no input`);
  const client = await acceptClient(call, options);
  await client.finish(await attach(run, spec, client, call.signal).then(() => SUCCESS, failure));
};

function runningContainerAt(call: Call) {
  const { worker, container, which } = containerAt(call);
  const { name, features } = worker.context.runtime;
  if (!features.has("processes")) throw new HttpError(400, `the ${name} runtime runs no processes`);
  const run = container.current;
  if (!run || run.exit) throw new HttpError(400, `${which} is not running`);
  return { run, spec: container.spec, which };
}

function streamOptions(query: URLSearchParams): StreamOptions {
  const tty = isOn(query, "tty");
  // A terminal has one output.
  const [stdin, stdout, stderr] = [isOn(query, "input"), isOn(query, "output"), isOn(query, "error") && !tty];
  if (!stdin && !stdout && !stderr) throw new HttpError(400, "one of stdin, stdout and stderr is needed");
  return { stdin, stdout, stderr, tty };
}

function exitStatus(code: number): object {
  if (code === 0) return SUCCESS;
  return {
    ...STATUS,
    status: "Failure",
    reason: "NonZeroExitCode",
    message: `command terminated with exit code ${code}`,
    details: { causes: [{ reason: "ExitCode", message: String(code) }] },
  };
}

function failure(error: unknown): object {
  return {
    ...STATUS,
    status: "Failure",
    reason: "InternalError",
    code: 500,
    message: (error as Error).message,
  };
}
