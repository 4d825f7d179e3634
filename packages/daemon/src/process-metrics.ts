import { getHeapStatistics } from "node:v8";
import type { ClientConfig } from "@reddwarf/client";
import { REDDWARF_VERSION } from "@reddwarf/core";
import { expiryTimeMs } from "./certificates";
import type { Metrics } from "./metrics";

export function measureProcess(metrics: Metrics): void {
  const cpuSeconds = ({ user, system } = process.cpuUsage()) => (user + system) / 1e6;
  metrics.add({
    type: "Counter",
    name: "process_cpu_seconds_total",
    help: "CPU time used.",
    read: cpuSeconds,
  });
  metrics.gauge("process_resident_memory_bytes", "Resident memory of this process.", () =>
    process.memoryUsage.rss(),
  );
  metrics.gauge("process_start_time_seconds", "When it started.", () => performance.timeOrigin / 1000);
  metrics.gauge("nodejs_heap_size_used_bytes", "Heap in use.", () => getHeapStatistics().used_heap_size);
  metrics.gauge("reddwarf_build_info", "Always 1.", () => 1, { version: REDDWARF_VERSION });
}

/** `read` gives the PEM that is in use at the moment. */
export function measureCertificate(metrics: Metrics, certificate: string, read: () => string): void {
  const help = "When a certificate that is in use ends.";
  const seconds = () => expiryTimeMs(read()) / 1000;
  metrics.gauge("reddwarf_certificate_expiry_timestamp_seconds", help, seconds, { certificate });
}

/** Of a daemon that logs in with one. It follows renewals. */
export function measureClientCertificate(metrics: Metrics, certificate: string, config: ClientConfig): void {
  const { cert, live } = config;
  if (cert) measureCertificate(metrics, certificate, () => live?.current.cert ?? cert);
}
