import { checkDnsSubdomain } from "@reddwarf/core";
import type { Field } from "../validation/field";
import { validatePortNumber } from "../validation/network";
import { requireKeys } from "../validation/rules";
import { type ClientConfig, DEFAULT_PORT, type ServiceReference } from "./destination";

export function validateClientConfig({ url, service }: ClientConfig, field: Field): void {
  if ((url === undefined) === (service === undefined))
    field.required("exactly one of url or service is required");
  else if (service) validateServiceReference(service, field.at("service"));
  else validateUrl(url ?? "", field.at("url"));
}

export function validateServiceReference(service: ServiceReference, field: Field): void {
  const { port = DEFAULT_PORT, path = "" } = service;
  requireKeys(service, ["name", "namespace"], field);
  validatePortNumber(port, field.at("port"));
  if (path === "" || path === "/") return;
  if (!path.startsWith("/")) field.at("path").invalid(path, "must start with a '/'");
  for (const [index, segment] of path.slice(1).replace(/\/$/, "").split("/").entries()) {
    const problem = checkDnsSubdomain(segment);
    if (problem) field.at("path").invalid(path, `segment[${index}] ${problem}`);
  }
}

function validateUrl(text: string, field: Field): void {
  const url = URL.canParse(text) && /^\w+:\/\/[^/]/.test(text) ? new URL(text) : undefined;
  if (!url) {
    field.invalid(text, "must be a URL such as https://host/path");
    return;
  }
  if (url.protocol !== "https:") field.invalid(url.protocol.slice(0, -1), "the scheme must be https");
  if (url.username || url.password) field.invalid(url.username, "may not name a user");
  if (url.hash) field.invalid(url.hash.slice(1), "may not have a fragment");
  if (url.search) field.invalid(url.search.slice(1), "may not have a query");
}
