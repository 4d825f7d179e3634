import {
  checkDnsLabel,
  checkDnsSubdomain,
  type PodDNSConfig,
  type PodSpec,
  type SyntaxCheck,
} from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { checkIp } from "../../../validation/network";
import { eachItem, requireOneOf, validateText } from "../../../validation/rules";

const DNS_POLICIES = ["ClusterFirstWithHostNet", "ClusterFirst", "Default", "None"];
// The limits of resolv.conf.
const NAMESERVERS_MAX = 3;
const SEARCHES_MAX = 32;
const SEARCHES_LENGTH_MAX = 2048;

/** A search domain may end in a dot, and have underscores as SRV names do. */
const checkSearchDomain: SyntaxCheck = (domain) =>
  domain === "."
    ? undefined
    : checkDnsSubdomain(
        domain
          .replace(/\.$/, "")
          .replace(/(?<=^|\.)_(?=[a-z\d])/g, "a")
          .replaceAll("_", "-"),
      );

export function validateNetworking(spec: PodSpec, field: Field): void {
  validateHostNetworkPorts(spec, field);
  validateText(spec.hostname, field.at("hostname"), checkDnsLabel);
  validateText(spec.subdomain, field.at("subdomain"), checkDnsLabel);
  requireOneOf(spec.dnsPolicy, DNS_POLICIES, field.at("dnsPolicy"));
  if (spec.dnsPolicy === "None" && !spec.dnsConfig?.nameservers) {
    const missing = spec.dnsConfig ? field.at("dnsConfig").at("nameservers") : field.at("dnsConfig");
    missing.required("the dnsPolicy None needs a nameserver");
  } else if (spec.dnsConfig) {
    validateDnsConfig(spec.dnsConfig, field.at("dnsConfig"));
  }
  eachItem(spec.hostAliases, field.at("hostAliases"), ({ ip, hostnames }, alias) => {
    alias.at("ip").check(ip, checkIp);
    eachItem(hostnames, alias.at("hostnames"), (name, at) => at.check(name, checkDnsSubdomain));
  });
}

function validateDnsConfig({ nameservers = [], searches = [], options }: PodDNSConfig, field: Field): void {
  if (nameservers.length > NAMESERVERS_MAX)
    field.at("nameservers").invalid(nameservers, `must be no more than ${NAMESERVERS_MAX}`);
  eachItem(nameservers, field.at("nameservers"), (ip, at) => at.check(ip, checkIp));
  if (searches.length > SEARCHES_MAX || searches.join(" ").length > SEARCHES_LENGTH_MAX) {
    field
      .at("searches")
      .invalid(
        searches,
        `must be no more than ${SEARCHES_MAX} domains and ${SEARCHES_LENGTH_MAX} characters`,
      );
  }
  eachItem(searches, field.at("searches"), (domain, at) => at.check(domain, checkSearchDomain));
  eachItem(options, field.at("options"), ({ name }, at) => {
    if (!name) at.required("an option needs a name");
  });
}

/** On the host's network a port is what it is. A template may leave `hostPort` out: its pods get it by default. */
function validateHostNetworkPorts({ hostNetwork, containers }: PodSpec, field: Field): void {
  if (!hostNetwork) return;
  eachItem(containers, field.at("containers"), ({ ports }, container) =>
    eachItem(ports, container.at("ports"), ({ containerPort, hostPort = containerPort }, at) => {
      if (hostPort !== containerPort)
        at.at("hostPort").invalid(hostPort, "must match containerPort when hostNetwork is set");
    }),
  );
}
