import { resourceMetrics } from "../stats/resource-metrics";
import { HttpError, type Route } from "./route";

/** `/stats/summary` */
export const statsRoute: Route = async ({ segments, meter, response }) => {
  if (segments.join("/") !== "summary") throw new HttpError(404, "only /stats/summary is served");
  const summary = await meter.summary();
  response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(summary));
};

/** `/metrics/resource`, which a stock cluster's metrics-server reads. */
export const metricsRoute: Route = async ({ segments, meter, response }) => {
  if (segments.join("/") !== "resource") throw new HttpError(404, "only /metrics/resource is served");
  const text = resourceMetrics(await meter.summary());
  response.writeHead(200, { "content-type": "text/plain; version=0.0.4" }).end(text);
};
