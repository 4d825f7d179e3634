import type { ServiceName } from "./command";
import { type Confinement, type Init, MARK, type Service } from "./service";

const unitOf = (name: ServiceName) => `reddwarf-${name}.service`;
const usersOf = (name: ServiceName) => `/etc/sysusers.d/reddwarf-${name}.conf`;

export const systemd: Init = {
  sign: "/run/systemd/system",
  pathsOf: (name) => [`/etc/systemd/system/${unitOf(name)}`, usersOf(name)],
  render: (service) => [
    unit(service),
    ...(service.user?.isOurs ? [`# ${MARK}\nu ${service.user.name} - "${service.description}"\n`] : []),
  ],
  stop: (name) => [["systemctl", "stop", unitOf(name)]],
  start: ({ name, user }) => [
    ...(user?.isOurs ? [["systemd-sysusers", usersOf(name)]] : []),
    ["systemctl", "daemon-reload"],
    ["systemctl", "enable", "--now", unitOf(name)],
  ],
  forget: (name) => ({
    before: [["systemctl", "disable", "--now", unitOf(name)]],
    after: [["systemctl", "daemon-reload"]],
  }),
  howToWatch: (name) => `systemctl status reddwarf-${name}`,
};

const STANDARD_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

const RUNS_PODS = `
# Pods outlive it, so only its main process is stopped.
KillMode=process
Delegate=yes
OOMPolicy=continue
OOMScoreAdjust=-999
TasksMax=infinity
# There is no sandbox: pods would inherit it, and its mount namespace would hide their volumes from the host.`;

const SANDBOX = `NoNewPrivileges=yes
UMask=0077
ProtectSystem=strict
ProtectProc=invisible
ProtectClock=yes
ProtectControlGroups=yes
ProtectHostname=yes
ProtectKernelLogs=yes
ProtectKernelModules=yes
ProtectKernelTunables=yes
PrivateDevices=yes
PrivateIPC=yes
LockPersonality=yes
RestrictNamespaces=yes
RestrictRealtime=yes
RestrictSUIDSGID=yes
SystemCallArchitectures=native
SystemCallFilter=@system-service
SystemCallFilter=~@privileged
SystemCallErrorNumber=EPERM`;

/** Root reads these as their owner, without any capability. */
const ROOTS_SECRETS = ["/etc/shadow", "/etc/gshadow", "/etc/ssh"];
/** And could start any program through these. */
const ROOTS_SOCKETS = ["/run/systemd/private", "/run/dbus"];

function unit(service: Service): string {
  const { name, description, command, after, user, dataDir, ownsContents, programDirectory, confinement } =
    service;
  const lines = [
    `# ${MARK}`,
    `# For changes that stay: systemctl edit reddwarf-${name}`,
    "[Unit]",
    `Description=${description}`,
    "Wants=network-online.target",
    `After=${["network-online.target", ...after.map(unitOf)].join(" ")}`,
    dataDir && `RequiresMountsFor=${word(dataDir)}`,
    "StartLimitIntervalSec=0",
    "\n[Service]",
    "Type=exec",
    user && `User=${user.name}`,
    programDirectory && `Environment=${word(`PATH=${STANDARD_PATH}:${programDirectory}`)}`,
    dataDir &&
      `ExecStartPre=+${commandLine(["mkdir", "-p", "-m", "0700", ...(confinement?.writes ?? [dataDir])])}`,
    dataDir &&
      user &&
      `ExecStartPre=+${commandLine(["chown", ownsContents ? "-hR" : "-h", `${user.name}:`, dataDir])}`,
    `ExecStart=${commandLine(command)}`,
    `SyslogIdentifier=reddwarf-${name}`,
    // `reddwarf down` ends `up` without an error, and it is to stay down.
    `Restart=${name === "up" ? "on-failure" : "always"}`,
    "RestartSec=2",
    "LimitNOFILE=524288",
    ...(confinement ? sandbox(confinement, user === undefined) : [RUNS_PODS]),
    "\n[Install]",
    "WantedBy=multi-user.target",
  ];
  return `${lines.filter(Boolean).join("\n")}\n`;
}

function sandbox(confinement: Confinement, isRoot: boolean): (string | false)[] {
  const { reads, writes, usesUnixSockets, usesLowPorts, compilesCode } = confinement;
  const needs = (...places: string[]) =>
    [...reads, ...writes].some((path) => places.some((place) => `${path}/`.startsWith(`${place}/`)));
  const capabilities = [
    usesLowPorts && "CAP_NET_BIND_SERVICE",
    isRoot && needs("/home") && "CAP_DAC_READ_SEARCH",
  ].filter(Boolean);
  const hidden = [...confinement.hidden, ...(isRoot ? [...ROOTS_SECRETS, ...ROOTS_SOCKETS] : [])];
  return [
    "\nKillMode=mixed",
    `CapabilityBoundingSet=${capabilities.join(" ")}`,
    usesLowPorts && "AmbientCapabilities=CAP_NET_BIND_SERVICE",
    writes.length > 0 && `ReadWritePaths=${writes.map(word).join(" ")}`,
    hidden.length > 0 && `InaccessiblePaths=${hidden.map((path) => word(`-${path}`)).join(" ")}`,
    `ProtectHome=${needs("/home", "/root", "/run/user") ? "read-only" : "yes"}`,
    !needs("/tmp", "/var/tmp") && "PrivateTmp=yes",
    // A host's addresses are listed through netlink.
    `RestrictAddressFamilies=AF_INET AF_INET6 AF_NETLINK${usesUnixSockets ? " AF_UNIX" : ""}`,
    !compilesCode && "MemoryDenyWriteExecute=yes",
    SANDBOX,
  ];
}

/** Variables are expanded in a command's arguments, but not in its program or in other settings. */
function commandLine([program = "", ...args]: readonly string[]): string {
  return [program, ...args.map((arg) => arg.replaceAll("$", () => "$$"))].map(word).join(" ");
}

function word(text: string): string {
  return /^[\w./@:,=+-]+$/.test(text) ? text : `"${text.replace(/["\\]/g, "\\$&").replaceAll("%", "%%")}"`;
}
