import { rmSync } from "node:fs";
import { join } from "node:path";
import type { Client, ClientConfig } from "@reddwarf/client";
import { Namespaces } from "@reddwarf/core";
import { findProgram, scratchDirectory } from "./host";
import { type Answer, type RawRequest, rawRequest } from "./http";
import { type Finished, Program, run } from "./program";

/** How a test talks to a cluster, wherever that runs. */
export abstract class ClusterHandle {
  readonly directory = scratchDirectory();
  readonly kubeconfig = join(this.directory, "kubeconfig");
  /** The admin's. */
  config!: ClientConfig;
  client!: Client;
  private readonly programs: Program[] = [];

  /** Runs a program that `stop` ends. */
  spawn(command: readonly string[]): Program {
    const program = new Program(command);
    this.programs.push(program);
    return program;
  }

  async createNamespace(): Promise<string> {
    return (await this.client.create(Namespaces, { metadata: { generateName: "test-" } })).metadata.name;
  }

  /** A request as the admin, unless it says otherwise, whose answer is returned whatever its code. */
  request(method: string, path: string, options: RawRequest = {}): Promise<Answer> {
    return rawRequest({ ...this.config, ...options.as }, method, path, options);
  }

  kubectlCommand(...args: string[]): string[] {
    const cache = join(this.directory, "kubectl-cache");
    return [
      findProgram("kubectl") ?? "kubectl",
      "--kubeconfig",
      this.kubeconfig,
      "--cache-dir",
      cache,
      ...args,
    ];
  }

  /** Resolves with kubectl's output. Rejects if it fails. */
  async kubectl(args: readonly string[], stdin?: string): Promise<string> {
    const { code, stdout, stderr }: Finished = await run(this.kubectlCommand(...args), { stdin });
    if (code !== 0) throw new Error(`kubectl ${args.join(" ")} failed: ${stderr}`);
    return stdout;
  }

  async stop(): Promise<void> {
    await this.killPrograms();
    rmSync(this.directory, { recursive: true, force: true });
  }

  protected async killPrograms(): Promise<void> {
    (this.client as Client | undefined)?.close();
    await Promise.all(this.programs.map((program) => program.stop("SIGKILL")));
  }
}
