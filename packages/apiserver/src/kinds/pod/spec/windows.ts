// No node of Reddwarf's runs Windows, but a manifest for a mixed cluster must be judged as Kubernetes judges it.
import {
  checkDnsSubdomain,
  type PodSpec,
  type SyntaxCheck,
  type WindowsSecurityContextOptions,
} from "@reddwarf/core";
import type { Field } from "../../../validation/field";
import { validateText } from "../../../validation/rules";
import { eachContainer } from "./each-container";

const CREDENTIAL_SPEC_LENGTH_MAX = 64 * 1024;
const ACCOUNT = /^(?:(?<domain>[^\\]{0,255})\\)?(?<user>[^"/\\:;|=,+*?<>@[\]]{1,104})$/;
const NET_BIOS_DOMAIN = /^(?!\.)[^\\/:*?"<>|]{1,15}$/;

const checkAccount: SyntaxCheck = (account) => {
  const { domain, user = "" } = ACCOUNT.exec(account)?.groups ?? {};
  const isDomain =
    domain === undefined || NET_BIOS_DOMAIN.test(domain) || !checkDnsSubdomain(domain.toLowerCase());
  return isDomain && /[^. ]/.test(user) && !/\p{Cc}/u.test(account)
    ? undefined
    : String.raw`must be a Windows account: USER or DOMAIN\USER`;
};

const checkCredentialSpec: SyntaxCheck = ({ length }) =>
  length > 0 && length <= CREDENTIAL_SPEC_LENGTH_MAX ? undefined : "must be neither empty nor over 64 KiB";

export function validateWindowsOptions(options: WindowsSecurityContextOptions, field: Field): void {
  validateText(options.gmsaCredentialSpecName, field.at("gmsaCredentialSpecName"), checkDnsSubdomain);
  validateText(options.gmsaCredentialSpec, field.at("gmsaCredentialSpec"), checkCredentialSpec);
  validateText(options.runAsUserName, field.at("runAsUserName"), checkAccount);
}

export function validateHostProcess(spec: PodSpec, field: Field): void {
  const ofPod = spec.securityContext?.windowsOptions?.hostProcess;
  const settings: boolean[] = [];
  eachContainer(spec, field, ({ securityContext }, at) => {
    const own = securityContext?.windowsOptions?.hostProcess;
    settings.push(own ?? ofPod ?? false);
    if (own === undefined || ofPod === undefined || own === ofPod) return;
    at.at("securityContext")
      .at("windowsOptions")
      .at("hostProcess")
      .invalid(own, "must be the same as the pod's");
  });
  if (!settings.includes(true)) return;
  if (settings.includes(false)) field.invalid("", "either all containers are host processes, or none");
  if (!spec.hostNetwork) field.at("hostNetwork").invalid(false, "must be true for host processes");
}
