import type { Metrics } from "@reddwarf/daemon";
import type { Access } from "../auth/access";

const SECONDS = [0.001, 0.005, 0.025, 0.1, 0.5, 1, 5, 30];
const VERBS = new Set("get list watch create update patch delete deletecollection post put".split(" "));
/** Custom and aggregated resources get a label while there are fewer than this. */
const RESOURCES_MAX = 500;

interface Series {
  readonly observe: (seconds: number) => void;
  readonly byCode: Map<number, () => void>;
}

/** Counts and times answers. No client can make its labels grow without bound. */
export class RequestMeter {
  private readonly byResource = new Map<string, Map<string, Series>>();
  readonly countRequest: () => void;
  readonly countCutOff: () => void;

  constructor(private readonly metrics: Metrics) {
    this.countRequest = metrics.counter("reddwarf_apiserver_requests_total", "Requests received.");
    this.countCutOff = metrics.counter(
      "reddwarf_apiserver_watchers_cut_off_total",
      "Watches closed because their client fell behind.",
    );
  }

  /** `isServed` says that the resource exists, and is not just a word in somebody's URL. */
  record(access: Access | undefined, isServed: boolean, code: number, seconds: number): void {
    const verb = access && VERBS.has(access.verb) ? access.verb : "other";
    let resource = access && "resource" in access ? labelOf(access) : "";
    const isNew = resource !== "" && !this.byResource.has(resource);
    if (isNew && (!isServed || this.byResource.size >= RESOURCES_MAX)) resource = "other";
    const { observe, byCode } = this.seriesOf(verb, resource);
    let count = byCode.get(code);
    if (!count) {
      const labels = { verb, resource, code: String(code) };
      count = this.metrics.counter("reddwarf_apiserver_responses_total", "Requests answered.", labels);
      byCode.set(code, count);
    }
    count();
    observe(seconds);
  }

  private seriesOf(verb: string, resource: string): Series {
    let byVerb = this.byResource.get(resource);
    if (!byVerb) this.byResource.set(resource, (byVerb = new Map<string, Series>()));
    let series = byVerb.get(verb);
    if (series) return series;
    const name = "reddwarf_apiserver_request_duration_seconds";
    const help = "Time until a request is answered, or its stream begins.";
    series = { observe: this.metrics.histogram(name, help, SECONDS, { verb, resource }), byCode: new Map() };
    byVerb.set(verb, series);
    return series;
  }
}

/** `pods`, `pods/log` or `deployments.apps/scale`. */
function labelOf({ group, resource, subresource }: Extract<Access, { resource: string }>): string {
  const name = group ? `${resource}.${group}` : resource;
  return subresource ? `${name}/${subresource}` : name;
}
