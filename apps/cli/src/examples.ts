import { type Command, withExamples } from "@reddwarf/daemon";

/** By command. The four daemons have theirs beside their flags, since each is also a program. */
const EXAMPLES: Readonly<Record<string, readonly string[]>> = {
  "": ["up", "help up", "service install up"],
  up: ["", "--data-dir ./trial --port 7443 --runtime simulated", "--bind 0.0.0.0 --settings cluster.yaml"],
  down: ["", "--data-dir ./trial"],
  token: ["create", "list"],
  "token create": ["", "--control-plane --ttl 15m"],
  "token list": [""],
  "token delete": ["0b7d2f61"],
  join: ["https://192.0.2.1:6443 --token $TOKEN --ca-hash sha256:$HASH"],
  reset: ["", "--yes --remove-store"],
  service: ["install up", "print agent --init smf"],
  "service print": ["agent --init smf --supported-brands reddwarf,lx,sparse", "redis --configuration"],
  "service install": [
    "up --bind 0.0.0.0",
    "agent --node-labels rack=4",
    "redis --bind 192.0.2.2 --replica-of 192.0.2.1",
    "sentinel --bind 192.0.2.2 --primary 192.0.2.1 --quorum 2",
  ],
  "service uninstall": ["agent"],
  status: ["", "-o json"],
  doctor: ["", "--self-test"],
  why: ["web-0 -n shop", "-f deployment.yaml"],
  dashboard: ["", "--no-open --kubeconfig jane.kubeconfig"],
  history: ["deployment/web -n shop", "configmap/settings --diff"],
  changes: ["--since 30m", "--since 09:00 --until 10:00 -n shop --all"],
  get: ["pods --at 14:30 -A", "deployment/web --at 2h -o yaml"],
  undo: ["deployment/web", "configmap/settings --to 4711 --yes", "namespace/shop"],
  simulate: ["--nodes 1000", "--nodes 50 --name big --cpu 128 --brands reddwarf,lx sparse --keep"],
  "host-operator": ["--kubeconfig other.kubeconfig --namespaces shop,blog"],
  backup: [
    "cluster.backup",
    "--redis-url redis://192.0.2.1 --redis-password-file redis.password cluster.backup",
  ],
  restore: ["cluster.backup", "--replace cluster.backup", "--keys-only cluster.backup"],
  secrets: ["rotate-key"],
  "secrets rotate-key": [""],
  crd: ["generate kinds.ts", "diff released.yaml next.yaml"],
  "crd generate": ["", "kinds.ts --api-group example.com -o json"],
  "crd diff": ["released.yaml next.yaml"],
  image: ["ls", "pull nginx:1.27"],
  "image import": ["web.tar --name example.com/web:1"],
  "image pull": ["nginx:1.27 redis:7"],
  "image ls": [""],
  "image rm": ["nginx:1.27"],
  brand: ["install"],
  "brand install": ["", "lx sparse --storage-pool tank"],
  zonecfg: ["-f pod.yaml"],
  completion: ["bash", "fish"],
};

export function addExamples(command: Command, path: readonly string[] = []): Command {
  for (const each of command.commands) addExamples(each, [...path, each.name()]);
  const examples = EXAMPLES[path.join(" ")];
  return examples ? withExamples(command, ...examples) : command;
}
