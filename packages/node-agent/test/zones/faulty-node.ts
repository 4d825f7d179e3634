import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { Nodes, Services } from "@reddwarf/core";
import { findProgram, until } from "@reddwarf/testing";
import { IllumosHost } from "@reddwarf/testing/illumos";
import { ZonesNode } from "./zones-node";

const DATA = "/var/reddwarf";

/** Others' things, as near to the agent's own as they can be. */
const STRANGERS = `
  zfs create -o mountpoint=/zones rpool/zones
  zfs create rpool/zones/rw-stranger.clones
  zfs create -V 1M rpool/zones/rw-stranger.clones/disk
  dladm create-etherstub stranger0
  dladm create-vnic -l stranger0 rw000000000000_2
  svcadm enable -s network/ipfilter
  echo 'map e1000g0 10.99.0.0/24 -> 0/32' | ipnat -f -
  route -n add -net 10.99.1.0/24 192.0.2.20
  zonecfg -z rw-stranger 'create -t bhyve; set zonepath=/zones/rw-stranger
    add net; set physical=rw000000000000_2; end
    add device; set match=/dev/zvol/rdsk/rpool/zones/rw-stranger.clones/disk; end
    add attr; set name=bootdisk; set type=string; set value=rpool/zones/rw-stranger.clones/disk; end
    add attr; set name=reddwarf.owner; set type=string; set value=000000000000; end'
  zoneadm -z rw-stranger install
  zoneadm -z rw-stranger boot
  zonecfg -z rw-unmarked 'create -t lx; set zonepath=/zones/rw-unmarked'`;

/** Another node and a Service, so that an agent has routes and addresses to make. */
export async function addPeer(client) {
  const status = { addresses: [{ type: "InternalIP", address: "192.0.2.20" }] };
  await client.create(Nodes, { metadata: { name: "peer" }, spec: { podCIDR: "10.88.1.0/24" }, status });
  await client.create(Services, {
    metadata: { namespace: "default", name: "web" },
    spec: { ports: [{ port: 80 }] },
  });
}

/** A call without what differs from one pod to the next. */
export function shapeOf({ line }) {
  return line
    .replace(/; (c=|exit ).*/, "")
    .replace(/rw-(?!stranger|unmarked|template)[\w-]+/g, "ZONE")
    .replace(/rw[0-9a-f]{12}_\d+/g, "VNIC")
    .replace(/[0-9a-f][0-9a-f-]{11,}/g, "ID");
}

/** An agent in a simulated illumos host that it shares with strangers. */
export class FaultyNode extends ZonesNode {
  static async on(cluster, name, brands) {
    const host = await IllumosHost.start();
    const node = Object.assign(new FaultyNode(), {
      cluster,
      client: cluster.client,
      name,
      host,
      dataDir: DATA,
      flags: ["--pod-network", "bridge"],
    });
    await cluster.client.create(Nodes, { metadata: { name }, spec: { podCIDR: "10.88.0.0/24" } });
    await host.sh(STRANGERS);
    const install = ["brand", "install", ...brands, "--busybox", findProgram("busybox")];
    expect(await node.reddwarf(...install)).toMatchObject({ code: 0 });
    return node;
  }

  /** The route to the peer comes last. */
  networkSettled() {
    return until(() => expect(this.host.inventory()).toContain("route 10.88.1.0/24 192.0.2.20"));
  }

  /** Spoils the step's call when it comes. Resolves once it has, and a killed agent's successor is ready. */
  async spoil({ shape, occurrence }, fault) {
    let seen = 0;
    const matches = (call) => shapeOf(call) === shape && ++seen === occurrence;
    await this.host.inject(matches, fault === "kill" ? "hang-after" : fault);
    if (fault !== "kill") return;
    await this.agent.stop("SIGKILL");
    this.host.heal();
    await this.startAgent();
  }

  /** The calls that are made while `work` runs. */
  async stepsOf(work) {
    const start = this.host.calls.length;
    await work();
    const shapes = this.host.calls.slice(start).map(shapeOf);
    return shapes.map((shape, index) => ({
      shape,
      occurrence: shapes.slice(0, index + 1).filter((other) => other === shape).length,
    }));
  }

  /** So that making the image's datasets is part of the next pod's life. */
  forgetImages() {
    return this.host.sh("zfs destroy -r $(zfs list -Ho name -d 1 rpool/reddwarf/images | tail -n +2)");
  }

  /** All that a pod could leave behind. */
  async belongings() {
    const places = `/zones /rpool/reddwarf/volumes/* ${DATA}/agent/zones/pods ${DATA}/agent/network/leases`;
    const files = await this.host.sh(`find ${places} -mindepth 1 -maxdepth 1 2>/dev/null || :`);
    const mounts = (await this.host.sh("cut -d' ' -f2 /proc/mounts")).split("\n");
    return [
      ...this.host.inventory(),
      ...files.split("\n"),
      ...mounts.filter((path) => path.startsWith("/zones") || path.startsWith(DATA)),
      ...this.processes(),
    ].sort();
  }

  /** Not in the middle of one of the agent's looks at the network, which come every five seconds. */
  belongingsAtRest() {
    return until(async () => {
      const belongings = await this.belongings();
      expect(belongings.filter((thing) => /\/(ipadm|ipnat|netstat|route)\0|--node-name/.test(thing))).toEqual(
        [],
      );
      return belongings;
    });
  }

  settlesAt(belongings) {
    return until(async () => expect(await this.belongings()).toEqual(belongings));
  }

  processes() {
    const namespace = readlinkSync(`/proc/${this.agent.child.pid}/ns/mnt`);
    return readdirSync("/proc").flatMap((pid) => {
      try {
        const isOurs = /^\d+$/.test(pid) && readlinkSync(`/proc/${pid}/ns/mnt`) === namespace;
        return isOurs && Number(pid) !== this.agent.child.pid
          ? [readFileSync(`/proc/${pid}/cmdline`, "utf8")]
          : [];
      } catch {
        return [];
      }
    });
  }

  async stop() {
    await this.agent?.stop("SIGKILL");
    await this.host.stop();
  }
}
