import { forShell } from "../messages";
import type { ServiceName } from "./command";
import { type Init, MARK, type Service } from "./service";

const serviceOf = (name: ServiceName) => `application/reddwarf/${name}`;
const instanceOf = (name: ServiceName) => `svc:/${serviceOf(name)}:default`;
const manifestOf = (name: ServiceName) => `/lib/svc/manifest/site/reddwarf-${name}.xml`;

/** With the places of OmniOS's extra packages and of pkgsrc's. */
const STANDARD_PATH = "/usr/sbin:/usr/bin:/opt/ooce/bin:/opt/local/bin:/opt/local/sbin";
const FEWEST_PRIVILEGES = "basic,!file_link_any,!proc_info,!proc_session";

export const smf: Init = {
  sign: "/etc/svc/volatile/repository_door",
  pathsOf: (name) => [manifestOf(name)],
  render: (service) => [manifest(service)],
  stop: (name) => [["svcadm", "disable", "-s", instanceOf(name)]],
  start: ({ name, user, dataDir, ownsContents }) => [
    ...(user?.isOurs ? [["sh", "-c", 'id "$1" || useradd -d / -s /bin/false "$1"', "sh", user.name]] : []),
    ...(user && dataDir ? [["chown", ownsContents ? "-hR" : "-h", user.name, dataDir]] : []),
    ["svccfg", "import", manifestOf(name)],
    ["svcadm", "enable", instanceOf(name)],
  ],
  forget: (name) => ({
    before: [...smf.stop(name), ["svccfg", "delete", "-f", `svc:/${serviceOf(name)}`]],
    after: [],
  }),
  howToWatch: (name) => `svcs -l reddwarf/${name}`,
};

function manifest(service: Service): string {
  const { name, description, command, after, programDirectory, confinement } = service;
  const dependencies = [
    dependency("network", "require_all", "svc:/milestone/network:default"),
    dependency("filesystems", "require_all", "svc:/system/filesystem/local:default"),
    ...(confinement ? [] : [dependency("zones", "optional_all", "svc:/system/zones:default")]),
    ...after.map((other) => dependency(other, "optional_all", instanceOf(other))),
  ];
  // SMF expands tokens that begin with %, and then hands the line to a shell.
  const start = command.map(forShell).join(" ").replaceAll("%", "%%");
  const path = programDirectory ? `${STANDARD_PATH}:${programDirectory}` : STANDARD_PATH;
  // `:kill` spares pods: zones, and the supervisors of plain processes, have process contracts of their own.
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE service_bundle SYSTEM "/usr/share/lib/xml/dtd/service_bundle.dtd.1">
<!-- ${MARK} -->
<service_bundle type="manifest" name="reddwarf-${name}">
  <service name="${serviceOf(name)}" type="service" version="1">
    <create_default_instance enabled="false"/>
${dependencies.join("\n")}
    <method_context working_directory="/">
      <method_credential ${credential(service)}/>
      <method_environment>
        <envvar name="PATH" value="${escaped(path)}"/>
      </method_environment>
    </method_context>
    <exec_method type="method" name="start" exec="${escaped(start)}" timeout_seconds="0"/>
    <exec_method type="method" name="stop" exec=":kill" timeout_seconds="60"/>
    <property_group name="startd" type="framework">
      <propval name="duration" type="astring" value="child"/>
      <propval name="ignore_error" type="astring" value="core,signal"/>
    </property_group>
    <template>
      <common_name>
        <loctext xml:lang="C">${description}</loctext>
      </common_name>
    </template>
  </service>
</service_bundle>
`;
}

function dependency(name: string, grouping: string, instance: string): string {
  return `    <dependency name="${name}" grouping="${grouping}" restart_on="none" type="service">
      <service_fmri value="${instance}"/>
    </dependency>`;
}

function credential({ user, confinement }: Service): string {
  const who = `user="${user?.name ?? "root"}"`;
  if (!confinement) return who;
  const privileges = FEWEST_PRIVILEGES + (confinement.usesLowPorts ? ",net_privaddr" : "");
  // Root has all that its limit allows.
  return `${who} privileges="${privileges}" limit_privileges="${privileges}"`;
}

function escaped(text: string): string {
  return text
    .replaceAll("&", "&amp;")
    .replaceAll("<", "&lt;")
    .replaceAll(">", "&gt;")
    .replaceAll('"', "&quot;");
}
