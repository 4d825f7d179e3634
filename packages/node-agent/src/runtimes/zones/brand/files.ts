// The reddwarf brand: a native zone with the host's programs, read-only, and a shell loop in place of SMF.
import { DEFAULT_BRAND } from "@reddwarf/core";
import INIT from "../in-zone/init.sh";
import INSTALL from "./install.sh";
import { OWN_BRAND_DIRECTORY } from "./installed";

const words = (text: string) => text.trim().split(/\s+/);

/** Fewer than other native brands give: no auditing, accounting, NFS or SMB. */
const PRIVILEGES = {
  default: words(`
    contract_event contract_identity contract_observer file_chown file_chown_self file_dac_execute file_dac_read
    file_dac_search file_dac_write file_owner file_setid ipc_dac_read ipc_dac_write ipc_owner net_icmpaccess
    net_observability net_privaddr net_rawaccess proc_audit proc_chroot proc_lock_memory proc_owner proc_setid
    proc_taskid sys_admin sys_ip_config sys_mount sys_resource`),
  prohibited: words(`
    dtrace_kernel proc_zone sys_config sys_devices sys_linkdir sys_net_config sys_res_config sys_suser_compat`),
  required: words("proc_exec proc_fork sys_ip_config sys_mount"),
};

const DEVICES = words(`
  arp conslog cpu/self/cpuid crypto cryptoadm dld eventfd fd full icmp icmp6 ip ip6 ipnet kstat lo0 log net/* null
  poll ptmx pts/* random rawip rawip6 rts sad/admin sad/user signalfd tcp tcp6 ticlts ticots ticotsord timerfd tty
  udp udp6 urandom zero`);

const lines = (elements: readonly string[]) => elements.map((element) => `  ${element}`).join("\n");

const CONFIG = `<?xml version="1.0"?>
<!DOCTYPE brand PUBLIC "-//Sun Microsystems Inc//DTD Brands//EN" "file:///usr/share/lib/xml/dtd/brand.dtd.1">
<brand name="${DEFAULT_BRAND}">
  <modname></modname>
  <initname>${OWN_BRAND_DIRECTORY}/init</initname>
  <login_cmd>/usr/bin/login -z %Z %u</login_cmd>
  <forcedlogin_cmd>/usr/bin/login -z %Z -f %u</forcedlogin_cmd>
  <user_cmd>/usr/bin/getent passwd %u</user_cmd>
  <install>${OWN_BRAND_DIRECTORY}/install %R</install>
${lines(
  Object.entries(PRIVILEGES).flatMap(([set, names]) =>
    names.map((name) => `<privilege set="${set}" name="${name}"/>`),
  ),
)}
</brand>
`;

const PLATFORM = `<?xml version="1.0"?>
<!DOCTYPE platform PUBLIC "-//Sun Microsystems Inc//Zones Platform//EN" "file:///usr/share/lib/xml/dtd/zone_platform.dtd.1">
<platform name="${DEFAULT_BRAND}" allow-exclusive-ip="true">
  <global_mount special="/dev" directory="/dev" type="dev" opt="attrdir=%R/root/dev"/>
  <global_mount special="/usr" directory="/usr" type="lofs" opt="ro,nodevices"/>
  <global_mount special="/lib" directory="/lib" type="lofs" opt="ro,nodevices"/>
  <global_mount special="/sbin" directory="/sbin" type="lofs" opt="ro,nodevices"/>
  <mount special="/proc" directory="/proc" type="proc"/>
  <mount special="ctfs" directory="/system/contract" type="ctfs"/>
  <mount special="mnttab" directory="/etc/mnttab" type="mntfs"/>
  <mount special="objfs" directory="/system/object" type="objfs"/>
  <mount special="swap" directory="/etc/svc/volatile" type="tmpfs"/>
${lines(DEVICES.map((match) => `<device match="${match}"/>`))}
  <device match="zcons/%z/zoneconsole" name="zconsole"/>
  <symlink source="console" target="zconsole"/>
${lines(["stdin", "stdout", "stderr"].map((name, fd) => `<symlink source="${name}" target="./fd/${fd}"/>`))}
</platform>
`;

/** config.xml comes last, since it is what makes the directory a brand. */
export const BRAND_FILES = [
  { name: "init", text: INIT, mode: 0o755 },
  { name: "install", text: INSTALL, mode: 0o755 },
  { name: "platform.xml", text: PLATFORM, mode: 0o644 },
  { name: "config.xml", text: CONFIG, mode: 0o644 },
];
