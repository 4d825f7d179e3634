import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { listen } from "@reddwarf/daemon";
import { findProgram } from "./host";
import { Program, type ProgramOptions, run } from "./program";

/** Reserved for documentation, so no real host has these addresses. */
const SUBNET = "192.0.2";
const ROUTER = `${SUBNET}.254`;

/** Is handed a listening socket, and passes its callers on to a port in its own namespace. */
const DOOR = `process.on("disconnect", process.exit).on("message", (port, server) => {
  server.on("connection", (caller) => {
    const callee = require("net").connect(port, "127.0.0.1");
    for (const [from, to] of [[caller, callee], [callee, caller]])
      Object.assign(from, { allowHalfOpen: true }).setNoDelay().on("error", () => to.destroy()).pipe(to);
  });
  process.send("open");
})`;

/** A network namespace. It shares this machine's files and processes, and ends with the test's process at the latest. */
export class TestHost {
  private readonly programs: Program[] = [];
  private readonly helpers: ChildProcess[];

  private constructor(
    readonly name: string,
    readonly address: string,
    holder: ChildProcess,
    /** The namespace's file. */
    readonly namespace = `/proc/${String(holder.pid)}/ns/net`,
  ) {
    this.helpers = [holder];
  }

  static async create(name: string, address: string): Promise<TestHost> {
    const holder = spawn("unshare", ["--net", "sh", "-c", "echo; exec cat"]);
    // Until it has spoken it may still be in this machine's namespace.
    const hasSpoken = once(holder.stdout, "data").then(() => true);
    if (!(await Promise.race([hasSpoken, once(holder, "exit").then(() => false)])))
      throw new Error("unshare could not make a network namespace");
    return new TestHost(name, address, holder);
  }

  /** The command that runs `command` on this host. */
  command([program = "", ...args]: readonly string[]): string[] {
    return ["nsenter", `--net=${this.namespace}`, findProgram(program) ?? program, ...args];
  }

  /** Resolves with a command's output. Rejects if it fails. */
  async run(command: readonly string[], options?: ProgramOptions): Promise<string> {
    const { code, stdout, stderr } = await run(this.command(command), options);
    if (code !== 0) throw new Error(`${command.join(" ")} failed on ${this.name}: ${stderr}`);
    return stdout;
  }

  /** Runs a program that `stop` ends. */
  spawn(command: readonly string[], options?: ProgramOptions): Program {
    const program = new Program(this.command(command), options);
    this.programs.push(program);
    return program;
  }

  async ip(...commands: string[]): Promise<void> {
    await this.run(["ip", "-batch", "-"], { stdin: `${commands.join("\n")}\n` });
  }

  /** Resolves with a port on this machine's loopback that leads to `port` on the host's, even while it is cut off. */
  async expose(port: number): Promise<number> {
    const server = createServer();
    const outerPort = await listen(server, "127.0.0.1", 0);
    const [program = "", ...args] = this.command([process.execPath, "-e", DOOR]);
    const door = spawn(program, args, { stdio: ["ignore", "ignore", "inherit", "ipc"] });
    this.helpers.push(door);
    door.send(port, server);
    await once(door, "message");
    server.close();
    return outerPort;
  }

  async stop(): Promise<void> {
    await Promise.all(this.programs.map((program) => program.stop("SIGKILL")));
    await Promise.all(this.helpers.filter((each) => each.kill("SIGKILL")).map((each) => once(each, "exit")));
  }
}

/** Hosts on one switch, each with `eth0` and a default route that leads nowhere. This machine's network is not touched. */
export class TestNetwork {
  private readonly hosts: TestHost[] = [];
  private lastNumber = 0;

  /** `router` holds the switch and is the hosts' default gateway. It forwards nothing, and serves as a client outside. */
  private constructor(readonly router: TestHost) {}

  static async start(): Promise<TestNetwork> {
    const router = await TestHost.create("router", ROUTER);
    await router.ip(
      "link set lo up",
      "link add switch up type bridge",
      `address add ${ROUTER}/24 dev switch`,
    );
    // A new namespace takes this setting from the machine.
    await router.run(["sh", "-c", "echo 0 >/proc/sys/net/ipv4/ip_forward"]);
    return new TestNetwork(router);
  }

  /** Hosts get 192.0.2.1, 192.0.2.2 and so on. A name has at most 12 characters. */
  async addHost(name: string): Promise<TestHost> {
    const host = await TestHost.create(name, `${SUBNET}.${++this.lastNumber}`);
    this.hosts.push(host);
    await this.router.ip(
      `link add ${portOf(host)} master switch up type veth peer eth0 netns ${host.namespace}`,
    );
    await host.ip(
      "link set lo up",
      "link set eth0 up",
      `address add ${host.address}/24 dev eth0`,
      `route add default via ${ROUTER}`,
    );
    return host;
  }

  /** Its packets vanish in the switch. It is not told: its link stays up. */
  cutOff(host: TestHost): Promise<void> {
    return this.router.ip(`link set ${portOf(host)} nomaster`);
  }

  reconnect(host: TestHost): Promise<void> {
    return this.router.ip(`link set ${portOf(host)} master switch`);
  }

  async stop(): Promise<void> {
    await Promise.all([...this.hosts, this.router].map((host) => host.stop()));
  }
}

const portOf = ({ name }: TestHost) => `to-${name}`;
