import { Ipv4Range } from "@reddwarf/core";
import {
  type Command,
  daemonCommand,
  type DaemonFlags,
  defaultBrandFlag,
  durationMs,
  flag,
  followKubeconfig,
  kubeconfigFlag,
  leaderElectFlag,
  type Option,
  refuseFlag,
  runDaemon,
  wholeNumber,
  withExamples,
} from "@reddwarf/daemon";
import { EVENT_TTL_MS, FINISHED_PODS_MAX } from "./options";

interface ControllerFlags extends DaemonFlags {
  readonly kubeconfig: string;
  readonly leaderElect: boolean;
  readonly nodeMonitorGracePeriod: number;
  readonly eventTtl: number;
  readonly terminatedPodGcThreshold: number;
  readonly defaultBrand: string;
  readonly podCidr: Ipv4Range;
  readonly loadBalancer: "nodes" | "none";
}

/** Its value is in milliseconds. */
export function nodeMonitorGracePeriodFlag(): Option {
  return flag(
    "--node-monitor-grace-period <duration>",
    "how long a node may be silent before it is NotReady and its pods are replaced",
  )
    .argParser(durationMs)
    .default(40_000, "40s");
}

/** Its value is in milliseconds. */
export function eventTtlFlag(): Option {
  return flag("--event-ttl <duration>", "how long an Event is kept after its last write")
    .argParser(durationMs)
    .default(EVENT_TTL_MS, "1h");
}

export function loadBalancerFlag(): Option {
  return flag(
    "--load-balancer <kind>",
    "nodes gives LoadBalancer Services the nodes' addresses; none leaves them to another implementation",
  )
    .choices(["nodes", "none"])
    .default("nodes");
}

export function terminatedPodGcThresholdFlag(): Option {
  return flag("--terminated-pod-gc-threshold <count>", "how many finished pods are kept; 0 keeps all")
    .argParser(wholeNumber(0, 2 ** 31 - 1))
    .default(FINISHED_PODS_MAX);
}

export function podCidrFlag(): Option {
  return flag("--pod-cidr <range>", "where pods get their addresses; each node gets a /24 of it")
    .argParser(podRange)
    .default(podRange("10.88.0.0/16"), "10.88.0.0/16");
}

function podRange(text: string): Ipv4Range {
  const range = Ipv4Range.parse(text);
  if (!range || range.prefixLength < 8 || range.prefixLength > 30)
    refuseFlag("must be an IPv4 range from /8 to /30, such as 10.88.0.0/16");
  if (range.toString() !== text) refuseFlag(`must begin at its first address: ${range.toString()}`);
  const special = ["0.0.0.0/8", "127.0.0.0/8", "169.254.0.0/16", "224.0.0.0/3"];
  const overlapped = special.find((each) => Ipv4Range.parse(each)?.overlaps(range));
  return overlapped ? refuseFlag(`must lie outside ${overlapped}, which has a special meaning`) : range;
}

const EXAMPLES = ["--kubeconfig /var/lib/reddwarf/controller.kubeconfig"];

export function controllerCommand(): Command {
  return withExamples(daemonCommand("controller", "Run the built-in controllers"), ...EXAMPLES)
    .addOption(kubeconfigFlag())
    .addOption(leaderElectFlag())
    .addOption(nodeMonitorGracePeriodFlag())
    .addOption(eventTtlFlag())
    .addOption(terminatedPodGcThresholdFlag())
    .addOption(defaultBrandFlag())
    .addOption(podCidrFlag())
    .addOption(loadBalancerFlag())
    .action((flags: ControllerFlags) =>
      runDaemon(flags, async (context) => {
        const config = await followKubeconfig(flags.kubeconfig, context);
        const { startController } = await import("./start");
        const { nodeMonitorGracePeriod: nodeMonitorGraceMs, eventTtl: eventTtlMs } = flags;
        const candidacy = flags.leaderElect && {};
        return startController(
          {
            config,
            candidacy,
            nodeMonitorGraceMs,
            eventTtlMs,
            finishedPodsMax: flags.terminatedPodGcThreshold,
            defaultBrand: flags.defaultBrand,
            podCidr: flags.podCidr,
            loadBalancer: flags.loadBalancer,
          },
          context,
        );
      }),
    );
}
