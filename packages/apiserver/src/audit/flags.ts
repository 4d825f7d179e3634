import { type DaemonContext, flag, type Option, refuseFlag, UserError, wholeNumber } from "@reddwarf/daemon";
import type { AuditLog } from "./audit-log";

export interface AuditFlags {
  readonly auditLogPath?: string;
  readonly auditPolicyFile?: string;
  /** In MiB. */
  readonly auditLogMaxsize?: number;
  readonly auditLogMaxbackup?: number;
}

export function auditFlags(): Option[] {
  return [
    flag("--audit-log-path <file>", "record who did what, in this file").argParser((path) =>
      path === "" || path === "-" ? refuseFlag("must name a file") : path,
    ),
    flag("--audit-policy-file <file>", "an audit.k8s.io/v1 Policy that says what to record"),
    flag("--audit-log-maxsize <MiB>", "begin a new audit log at this size (default: 100)").argParser(
      wholeNumber(1, 1e6),
    ),
    flag("--audit-log-maxbackup <count>", "how many full audit logs are kept (default: 5)").argParser(
      wholeNumber(1, 1000),
    ),
  ];
}

/** A server without an audit log loads none of its code. */
export async function auditLogFor(flags: AuditFlags, context: DaemonContext): Promise<AuditLog | undefined> {
  if (flags.auditLogPath)
    return (await import("./audit-log")).openAuditLog(flags.auditLogPath, flags, context);
  if (flags.auditPolicyFile) throw new UserError("--audit-policy-file needs --audit-log-path");
  return undefined;
}
