import { rmSync } from "node:fs";
import { join } from "node:path";
import { scratchDirectory, type TestHost, TestNetwork } from "@reddwarf/testing";
import { Disk, Service, type ServiceSpec } from "./service";

/** The hosts, disks and programs of one run. */
export class Site {
  readonly directory = scratchDirectory();
  readonly services: Service[] = [];
  private readonly disks: Disk[] = [];

  private constructor(
    readonly network: TestNetwork,
    private readonly logDirectory: string,
  ) {}

  static async start(logDirectory: string): Promise<Site> {
    return new Site(await TestNetwork.start(), logDirectory);
  }

  async addDisk(name: string): Promise<Disk> {
    const disk = await Disk.mount(join(this.directory, name));
    this.disks.push(disk);
    return disk;
  }

  run(spec: Omit<ServiceSpec, "logFile">): Service {
    const service = new Service({ ...spec, logFile: join(this.logDirectory, `${spec.name}.log`) });
    this.services.push(service);
    return service;
  }

  /** Packets between the two go to an Ethernet address that nobody has. Resolves with what mends that. */
  async cutLink(one: TestHost, other: TestHost): Promise<() => Promise<unknown>> {
    const both = (command: (peer: string) => string) =>
      Promise.all([one.ip(command(other.address)), other.ip(command(one.address))]);
    await both((peer) => `neighbour replace ${peer} dev eth0 lladdr 02:00:00:00:00:00 nud permanent`);
    return () => both((peer) => `neighbour delete ${peer} dev eth0`);
  }

  async stop(): Promise<void> {
    await Promise.all(this.services.map((service) => service.kill()));
    await this.network.stop();
    await Promise.all(this.disks.map((disk) => disk.unmount()));
    rmSync(this.directory, { recursive: true, force: true });
  }
}
