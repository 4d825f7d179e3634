// The brands that OmniOS ships. Their files are read like any brand's, but their hooks are code here.
import { type Call, Failure, getopt, NotSimulated, parseSize } from "../call";
import { TOOLS } from "../global-zone";
import type { Machine } from "../machine";
import type { Dataset } from "../zfs/pool";
import { attrOf, refuseIf, resourcesOf } from "./config";
import type { Zone } from "./zone";

type Hook = (machine: Machine, zone: Zone, args: readonly string[], call: Call) => unknown;

interface StockBrand {
  readonly installopts: string;
  /** `special directory type options` */
  readonly mounts: readonly string[];
  readonly hooks: Readonly<Record<string, Hook | undefined>>;
}

const DISTRIBUTIONS = ["redhat-release", "debian_version", "alpine-release", "SuSE-release", "void-release"];
const shared = (prefix: string) =>
  ["/sbin", "/usr", "/lib"].map((path) => `${path} ${prefix}${path} lofs ro,nodevices,nosub`);

function datasetOf({ pool }: Machine, zone: Zone): Dataset {
  const dataset = pool.mountedAt(zone.path);
  if (!dataset) throw new Failure(`Error: the zonepath ${zone.path} is not a ZFS dataset`);
  return dataset;
}

const destroyZonepath: Hook = (machine, zone) => machine.pool.destroyTree(datasetOf(machine, zone));

const requireExclusiveIp: Hook = (_, { config, brand }) =>
  refuseIf(
    config.properties["ip-type"] !== "exclusive" && `${brand} zones only support an exclusive IP stack`,
  );

const installLx: Hook = async (machine, zone, args) => {
  const { global, pool } = machine;
  const options = getopt(args, "s:t:");
  const source = options.get("s") ?? options.get("t");
  if (source === undefined) throw new Failure("Usage: lx_install -s <source>");
  const dataset = datasetOf(machine, zone);
  if (source.startsWith("/")) {
    refuseIf(!global.exists(source) && `Source file '${source}' not found`);
    await global.sh`mkdir -m 755 ${zone.root}; /bin/tar -C ${zone.root} -xf ${source}`;
  } else {
    let origin = pool.datasets.get(source);
    if (!origin)
      throw new Failure(`Could not find ZFS ${source.includes("@") ? "snapshot" : "filesystem"} ${source}`);
    const now = new Date().toISOString().slice(0, 19).replace("T", ":");
    if (origin.type !== "snapshot") origin = await pool.create(`${source}@${now}`, "snapshot", [], origin);
    await pool.destroyTree(dataset, true);
    await pool.settle(await pool.create(dataset.name, "filesystem", [], origin));
  }
  await global.sh`[ -d ${zone.root}/dev ] || mkdir -m 755 ${zone.root}/dev`;
};

const bootLx: Hook = async ({ global }, { root, config }) => {
  const isKnown =
    DISTRIBUTIONS.some((file) => global.exists(`${root}/etc/${file}`)) ||
    global.read(`${root}/etc/lsb-release`)?.includes("Ubuntu");
  refuseIf(!isKnown && "Unsupported distribution!");
  const [domain, resolvers] = [attrOf(config, "dns-domain"), attrOf(config, "resolvers")];
  const lines = [
    domain && `domain ${domain}\n`,
    ...(resolvers?.split(",") ?? []).map((each) => `nameserver ${each}\n`),
  ];
  if (domain ?? resolvers) await global.write(`${root}/etc/resolv.conf`, lines.join(""));
};

/** A boot environment: the root is a dataset two below the zonepath's. */
async function makeRoot(machine: Machine, zone: Zone, origin?: Dataset): Promise<void> {
  const { pool } = machine;
  const { name } = await pool.create(`${datasetOf(machine, zone).name}/ROOT`, "filesystem", [
    ["mountpoint", "legacy"],
    ["zoned", "on"],
  ]);
  await pool.mount(
    await pool.create(`${name}/zbe`, "filesystem", [["canmount", "noauto"]], origin),
    zone.root,
  );
}

const installSparse: Hook = async (machine, zone, args) => {
  if (args.length > 0) throw new NotSimulated("installing a sparse zone with options");
  await makeRoot(machine, zone);
  await machine.global.sh`
    cd ${zone.root}
    mkdir -p dev etc/rc2.d etc/rc3.d etc/init.d opt root tmp var/tmp var/run var/svc/manifest/site
    chmod 1777 tmp var/tmp
    ln -s ./usr/bin bin
    printf '%s\n' root:x:0:0::/root:/usr/bin/bash nobody:x:60001:60001::/: >etc/passwd
    printf '%s\n' root::0: nobody::60001: >etc/group
    echo smf::sysinit:${TOOLS}/startd.sh >etc/inittab`;
};

const cloneSparse: Hook = async (machine, zone, [sourceName = ""]) => {
  const { pool, zones } = machine;
  const source = pool.mountedAt(zones.get(sourceName)?.root ?? "");
  if (!source) throw new Failure("Error: no active dataset.");
  let name = `${source.name}@${zone.name}_snap`;
  for (let count = 1; pool.datasets.has(name); count++) name = `${source.name}@${zone.name}_snap${count}`;
  await makeRoot(machine, zone, await pool.create(name, "snapshot", [], source));
};

const uninstallSparse: Hook = async (machine, zone) => {
  const { pool } = machine;
  const dataset = datasetOf(machine, zone);
  const origin = pool.datasets.get(`${dataset.name}/ROOT/zbe`)?.origin;
  if (pool.descendants(dataset).some((each) => pool.clones(each).length > 0)) {
    throw new NotSimulated("uninstalling a zone that has clones");
  }
  await pool.destroyTree(dataset);
  if (origin) await pool.destroy([origin]);
};

const bootBhyve: Hook = ({ pool }, { config }) => {
  const attr = (name: string) => attrOf(config, name);
  const disks = resourcesOf(config, "attr").filter(({ name = "" }) => /^(bootdisk|disk\d*)$/.test(name));
  refuseIf(!attr("bootdisk") && !attr("cdrom") && "bhyve: there is nothing to boot from");
  for (const { value = "" } of disks) {
    const device = `/dev/zvol/rdsk/${value}`;
    const isThere =
      pool.datasets.get(value)?.type === "volume" &&
      resourcesOf(config, "device").some(({ match }) => match === device);
    refuseIf(!isThere && `bhyve: Could not open backing file: ${device}`);
  }
  const [ram = "1G", vcpus = "1"] = [attr("ram"), attr("vcpus")];
  refuseIf(!(/^\d+[KMGT]?$/i.test(ram) && parseSize(ram)) && `bhyve: invalid memsize '${ram}'`);
  refuseIf(!(/^[1-9]\d*$/.test(vcpus) && Number(vcpus) <= 32) && `bhyve: invalid number of vCPUs '${vcpus}'`);
};

export const STOCK_BRANDS: Readonly<Record<string, StockBrand | undefined>> = {
  ipkg: {
    installopts: "",
    mounts: [],
    hooks: { install: () => Promise.reject(new NotSimulated("installing an ipkg zone")) },
  },
  lx: {
    installopts: "s:t:",
    mounts: [...shared("/native"), "/dev /dev dev", "lxproc /proc lx_proc"],
    hooks: { verify_cfg: requireExclusiveIp, install: installLx, boot: bootLx, uninstall: destroyZonepath },
  },
  sparse: {
    installopts: "a:c:d:e:hk:P:p:suv",
    mounts: [
      ...shared(""),
      "/dev /dev dev",
      "/proc /proc proc",
      "mnttab /etc/mnttab mntfs",
      "swap /etc/svc/volatile tmpfs",
      "swap /tmp tmpfs",
    ],
    hooks: { install: installSparse, clone: cloneSparse, uninstall: uninstallSparse },
  },
  bhyve: {
    installopts: "",
    mounts: [],
    hooks: {
      verify_cfg: requireExclusiveIp,
      install: ({ global }, zone) => global.sh`mkdir -p ${zone.root}`,
      boot: bootBhyve,
      uninstall: destroyZonepath,
    },
  },
};

const PRIVILEGES = {
  default: `contract_event contract_identity contract_observer file_chown file_chown_self file_dac_execute
    file_dac_read file_dac_search file_dac_write file_owner file_setid net_icmpaccess net_privaddr proc_chroot
    proc_owner proc_setid proc_taskid sys_admin sys_mount sys_resource`,
  prohibited: "dtrace_kernel proc_zone sys_config sys_devices sys_linkdir sys_net_config",
  required: "proc_exec proc_fork sys_mount",
};

export async function installStockBrand({ global }: Machine, name: string): Promise<void> {
  const { installopts = "", mounts = [] } = STOCK_BRANDS[name] ?? {};
  const document = (root: string, dtd: string, attributes: string, elements: string[]) =>
    [
      `<?xml version="1.0"?>`,
      `<!DOCTYPE ${root} SYSTEM "file:///usr/share/lib/xml/dtd/${dtd}.dtd.1">`,
      `<${root} name="${name}"${attributes}>`,
      ...elements.map((element) => `\t${element}`),
      `</${root}>\n`,
    ].join("\n");
  const settings = {
    initname: "/sbin/init",
    login_cmd: "",
    forcedlogin_cmd: "",
    user_cmd: "",
    install: "",
    installopts,
  };
  const config = [
    ...Object.entries(settings).map(([element, text]) => `<${element}>${text}</${element}>`),
    ...Object.entries(PRIVILEGES).flatMap(([set, names]) =>
      names.split(/\s+/).map((each) => `<privilege set="${set}" name="${each}" />`),
    ),
  ];
  const platform = [
    ...mounts
      .map((mount) => mount.split(" "))
      .map(([special = "", directory = "", type = "", options = ""]) => {
        const element = type === "lofs" || type === "dev" ? "global_mount" : "mount";
        return `<${element} special="${special}" directory="${directory}" type="${type}" opt="${options}" />`;
      }),
    ...["null", "zero", "full", "random", "urandom", "tty", "ptmx", "pts/*", "fd"].map(
      (match) => `<device match="${match}" />`,
    ),
    `<device match="zcons/%z/zoneconsole" name="console" />`,
    ...["stdin", "stdout", "stderr"].map(
      (source, number) => `<symlink source="${source}" target="./fd/${number}" />`,
    ),
  ];
  await global.write(`/usr/lib/brand/${name}/config.xml`, document("brand", "brand", "", config));
  await global.write(
    `/usr/lib/brand/${name}/platform.xml`,
    document("platform", "zone_platform", ` allow-exclusive-ip="true"`, platform),
  );
}
