import { X509Certificate } from "node:crypto";
import { existsSync } from "node:fs";
import { join as pathOf } from "node:path";
import { certificatesIn, idOfToken, isClusterKey, type JoinAnswer } from "@reddwarf/apiserver/join";
import { printKubeconfig } from "@reddwarf/client";
import { NODE_USER_PREFIX, NODES_GROUP } from "@reddwarf/core";
import {
  checkDataDir,
  type Command,
  createSigningRequest,
  dataDirFlag,
  daysUntilExpiry,
  ensureDataDir,
  printKeyPair,
  readFileIfPresent,
  readJoined,
  readKeyPair,
  UserError,
  writeFileAtomically,
  writeJoined,
} from "@reddwarf/daemon";
import { certificatePath } from "@reddwarf/node-agent";
import { nodeNameOf } from "@reddwarf/node-agent/command";
import { print } from "../client-commands/terminal";
import { forShell, ownCommand } from "../messages";
import { askToJoin, fetchCa } from "./ask-cluster";

export interface JoinFlags {
  readonly token: string;
  readonly caHash: string;
  readonly controlPlane?: boolean;
  readonly dataDir: string;
}

/** Nothing is written until the cluster has said yes. */
export async function join(server: string, flags: JoinFlags, command: Command): Promise<void> {
  const { token, dataDir } = flags;
  if (!idOfToken(token)) throw new UserError("--token is no token, which is 8 hex digits, a dot and 32 more");
  await checkDataDir(dataDir);
  const before = await readJoined(dataDir);
  const nodeName = nodeNameOf(command, before);
  const ca = await fetchCa(server, flags.caHash);
  await refuseOtherCluster(dataDir, ca);

  const subject = { commonName: NODE_USER_PREFIX + nodeName, organizations: [NODES_GROUP] };
  const pairPath = certificatePath(pathOf(dataDir, "agent"));
  const signing = (await certifies(pairPath, subject.commonName))
    ? undefined
    : await createSigningRequest(subject);
  const answer = await askToJoin(
    { server, ca, token },
    { request: signing?.request, controlPlane: flags.controlPlane },
  );

  await ensureDataDir(pathOf(dataDir, "agent"));
  if (signing)
    await writeFileAtomically(pairPath, printKeyPair({ cert: answer.certificate ?? "", key: signing.key }));
  await writeKeys(dataDir, answer);
  const otherServers = answer.servers.filter((url) => url !== server);
  await writeFileAtomically(pathOf(dataDir, "ca.crt"), ca, 0o644);
  await writeFileAtomically(
    pathOf(dataDir, "agent.kubeconfig"),
    printKubeconfig("agent", { server, otherServers, ca }),
  );
  await writeJoined(dataDir, { nodeName, controlPlane: existsSync(pathOf(dataDir, "pki", "ca.pem")) });
  print(nextSteps(nodeName, dataDir, answer));
}

/** A host may join its own cluster again: after its certificate has expired, or to enter the control plane. */
async function refuseOtherCluster(dataDir: string, ca: string): Promise<void> {
  const [authority = ""] = certificatesIn(ca);
  const held = await Promise.all(
    ["pki/ca.pem", "ca.crt"].map((name) => readFileIfPresent(pathOf(dataDir, name))),
  );
  const node = await readKeyPair(certificatePath(pathOf(dataDir, "agent")));
  const isForeign =
    held.some((pem) => pem !== undefined && certificatesIn(pem)[0] !== authority) ||
    (node && !new X509Certificate(node.cert).verify(new X509Certificate(authority).publicKey));
  if (isForeign)
    throw new UserError(
      `${dataDir} belongs to another cluster: run "reddwarf reset", or give another --data-dir`,
    );
}

async function certifies(path: string, commonName: string): Promise<boolean> {
  const cert = (await readKeyPair(path))?.cert;
  if (!cert || daysUntilExpiry(cert) <= 0) return false;
  return new X509Certificate(cert).subject.split("\n").includes(`CN=${commonName}`);
}

async function writeKeys(dataDir: string, { controlPlane }: JoinAnswer): Promise<void> {
  if (!controlPlane) return;
  await ensureDataDir(pathOf(dataDir, "pki"));
  for (const [path, text] of Object.entries(controlPlane.keys)) {
    if (!isClusterKey(path))
      throw new UserError(
        `the cluster has a key ${JSON.stringify(path)} that this version doesn't know: upgrade`,
      );
    await writeFileAtomically(pathOf(dataDir, path), text);
  }
}

function nextSteps(nodeName: string, dataDir: string, { controlPlane }: JoinAnswer): string[] {
  const where = dataDir === dataDirFlag().defaultValue ? [] : ["--data-dir", dataDir];
  const line = (...words: string[]) => `  ${ownCommand()} ${words.map(forShell).join(" ")}`;
  if (!controlPlane)
    return [`This host has joined as the node ${nodeName}. Start its agent:`, "", line("agent", ...where)];
  const isLocal = controlPlane.flags.some((word) => /^unix:|\/\/(localhost|127\.)/.test(word));
  return [
    `This host has joined as the node ${nodeName}, and has the cluster's keys. Start it on the cluster's Redis:`,
    "",
    line("up", ...where, "--bind", "0.0.0.0", ...controlPlane.flags),
    "",
    isLocal
      ? "That URL leads to Redis only on the other host. Give one that leads to the same Redis from here."
      : "Add Redis' password if it has one, and --pod-cidr if the other hosts were given that.",
  ];
}
