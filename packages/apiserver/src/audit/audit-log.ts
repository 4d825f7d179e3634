import type { IncomingMessage } from "node:http";
import { causeOf, type DaemonContext, UserError } from "@reddwarf/daemon";
import type { AuditFlags } from "./flags";
import { DEFAULT_POLICY } from "./policy";
import { AuditRecord } from "./record";
import { RotatingFile } from "./rotating-file";

export interface AuditLog {
  begin(request: IncomingMessage, target: string): AuditRecord;
  flushed(): Promise<void>;
}

export async function openAuditLog(
  path: string,
  { auditPolicyFile, auditLogMaxsize = 100, auditLogMaxbackup = 5 }: AuditFlags,
  { metrics, logger }: DaemonContext,
): Promise<AuditLog> {
  const policy = auditPolicyFile
    ? await (await import("./policy-file")).readPolicyFile(auditPolicyFile)
    : DEFAULT_POLICY;
  const countWritten = metrics.counter("reddwarf_apiserver_audit_events_total", "Audit events written.");
  const countLost = metrics.counter(
    "reddwarf_apiserver_audit_events_lost_total",
    "Audit events not written.",
  );
  let lostInARow = 0;
  const file = await RotatingFile.open({
    path,
    bytesMax: auditLogMaxsize * 2 ** 20,
    backups: auditLogMaxbackup,
    onWritten(lines) {
      countWritten(lines);
      if (lines === 0 || lostInARow === 0) return;
      logger.warn({ path, lost: lostInARow }, "the audit log is written again");
      lostInARow = 0;
    },
    onLost(lines, error) {
      countLost(lines);
      if (lostInARow === 0) logger.error({ path, error }, "audit events are being lost");
      lostInARow += lines;
    },
  }).catch((error: unknown) => {
    throw new UserError(`cannot write --audit-log-path ${path}: ${causeOf(error)}`);
  });
  const write = (line: string) => file.append(line);
  return {
    begin: (request, target) => new AuditRecord(policy, write, request, target),
    flushed: () => file.flushed(),
  };
}
