import { createServer, type Socket } from "node:net";
import { resolve } from "node:path";
import { type Call, Failure, NotSimulated, simulated } from "./call";
import { COMMANDS } from "./commands";
import type { Machine } from "./machine";

/**
 * `fail` and `hang` strike before the command has any effect, and the two `-after` once it has had all of it.
 * `half` fails in the middle, or after the end if the command is atomic.
 */
export type Fault = "fail" | "hang" | "half" | "fail-after" | "hang-after";

export interface LoggedCall {
  readonly command: string;
  readonly args: readonly string[];
  /** The command and its arguments, joined with spaces. */
  readonly line: string;
  /** The file or input that it read. */
  input?: string;
  stderr: string;
  /** Undefined until it has ended. */
  code?: number;
  fault?: Fault;
}

interface Trap {
  readonly matches: (call: LoggedCall) => boolean;
  readonly fault: Fault;
  readonly struck: (call: LoggedCall) => void;
}

const INJECTED = "injected fault";

/** Answers files/client.pl. A message is its length and then words, with NUL between them. */
export class CommandServer {
  readonly calls: LoggedCall[] = [];
  readonly complaints: string[] = [];
  traps: Trap[] = [];
  private readonly hung = new Set<() => void>();
  private readonly server = createServer((socket) => void this.serve(new Caller(socket)));

  constructor(private readonly machine: Machine) {
    this.server.listen(machine.global.path("/.simulator/socket"));
  }

  release(): void {
    for (const resume of this.hung) resume();
    this.hung.clear();
  }

  close(): void {
    this.server.close();
  }

  private async serve(caller: Caller): Promise<void> {
    const [directory, terminal, command, ...args] = (await caller.receive()).split("\0");
    if (directory === undefined || command === undefined) return;
    const logged: LoggedCall = { command, args, line: [command, ...args].join(" "), stderr: "" };
    this.calls.push(logged);
    const call = this.callOf(caller, logged, directory, Boolean(terminal));
    const trap = this.traps.find(({ matches }) => matches(logged));
    this.traps = this.traps.filter((other) => other !== trap);
    logged.fault = trap?.fault;

    let code = trap?.fault === "fail" || trap?.fault === "hang" ? 1 : await this.execute(call, logged);
    if (trap) {
      trap.struck(logged);
      if (trap.fault.startsWith("hang")) await new Promise<void>((resume) => this.hung.add(resume));
      call.warn(`${command}: ${INJECTED}`);
      code = 1;
    }
    logged.code = code;
    caller.send("exit", String(code));
  }

  private async execute(call: Call, { command, line }: LoggedCall): Promise<number> {
    try {
      return (await simulated(COMMANDS, command, "the command")(this.machine, call)) ?? 0;
    } catch (error) {
      const message =
        error instanceof Failure ? error.message : `simulator: ${String((error as Error).stack)}`;
      if (message) call.warn(message);
      if (error instanceof NotSimulated || !(error instanceof Failure))
        this.complaints.push(`${line}: ${message}`);
      return error instanceof Failure ? error.code : 70;
    }
  }

  private callOf(caller: Caller, logged: LoggedCall, directory: string, hasTerminal: boolean): Call {
    const text = (lines: string[]) => lines.map((line) => `${line}\n`).join("");
    return {
      args: logged.args,
      hasTerminal,
      print: (...lines) => caller.send("out", text(lines)),
      warn(...lines) {
        logged.stderr += text(lines);
        caller.send("err", text(lines));
      },
      read: async (file) =>
        (logged.input =
          file === "-" ? await caller.ask("read") : this.machine.global.read(resolve(directory, file))),
      async run(command, how) {
        if (how === "no-input") caller.send("close");
        return Number(await caller.ask(how === "terminal" ? "attach" : "relay", ...command));
      },
      midway() {
        if (logged.fault === "half") throw new Failure("");
      },
    };
  }
}

class Caller {
  private readonly chunks: AsyncIterator<Buffer, undefined>;

  constructor(private readonly socket: Socket) {
    this.chunks = socket.on("error", () => undefined)[Symbol.asyncIterator]() as typeof this.chunks;
  }

  send(...words: string[]): void {
    const message = Buffer.from(`size${words.join("\0")}`);
    message.writeUInt32BE(message.length - 4);
    this.socket.write(message);
  }

  ask(...words: string[]): Promise<string> {
    this.send(...words);
    return this.receive();
  }

  /** Empty if the caller has been killed. */
  async receive(): Promise<string> {
    let bytes = Buffer.alloc(0);
    while (bytes.length < 4 || bytes.length < 4 + bytes.readUInt32BE()) {
      const chunk = await this.chunks.next().catch(() => undefined);
      if (!chunk?.value) return "";
      bytes = Buffer.concat([bytes, chunk.value]);
    }
    return bytes.subarray(4).toString();
  }
}
