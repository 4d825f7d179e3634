import { type Call, Failure, getopt, NotSimulated, simulated } from "../call";
import type { Command, Machine } from "../machine";
import { loadBrand, runHook } from "./brand";
import {
  checkConfig,
  checkResource,
  GLOBAL_PROPERTIES,
  refuseIf,
  type Resource,
  RESOURCES,
  type ZoneConfig,
} from "./config";
import { ScriptError, type Statement, statementsOf } from "./grammar";
import { STOCK_BRANDS } from "./stock-brands";
import { Zone } from "./zone";

export const zonecfg: Command = async (machine, call) => {
  const options = getopt(call.args, "z:f:");
  const [name, file] = [options.get("z"), options.get("f")];
  if (name === undefined || (file !== undefined && options.operands.length > 0))
    throw new Failure("usage:", 2);
  if (name === "global") throw new NotSimulated("configuring the global zone");
  if (!/^(?!SUNW)[A-Za-z0-9][\w.-]{0,62}$/.test(name)) throw new Failure(`${name}: Invalid zone name`, 2);
  const script =
    options.operands.length > 0 ? `${options.operands.join(" ")}\n` : await call.read(file ?? "-");
  if (script === undefined)
    throw new Failure(`could not open file ${String(file)}: No such file or directory`);
  return new Session(machine, call, name).run(script, file === "-" ? undefined : file);
};

class Session {
  private config: ZoneConfig | undefined;
  private isChanged = false;
  private scope: { resource: Resource; replaces?: Resource } | undefined;

  private readonly verbs: Record<string, (statement: Statement) => unknown> = {
    create: (statement) => this.create(statement),
    set: (statement) => this.set(statement),
    clear: (statement) => this.clear(statement.keyword()),
    add: (statement) => this.add(statement),
    select: (statement) => this.select(statement),
    remove: (statement) => this.remove(statement),
    end: () => this.end(),
    cancel: () => (this.scope = undefined),
    info: (statement) => this.info(statement),
    verify: () => this.verify(),
    commit: () => this.commit(),
    delete: (statement) => this.delete(statement),
  };

  constructor(
    private readonly machine: Machine,
    private readonly call: Call,
    private readonly name: string,
  ) {
    this.config = structuredClone(this.zone?.config);
  }

  /** Only a script from a file stops at an error, and even then what came before is saved. */
  async run(script: string, file: string | undefined): Promise<number> {
    let code = 0;
    const attempt = async (step: () => unknown, where = "") => {
      try {
        await step();
      } catch (error) {
        if (!(error instanceof Failure) || error instanceof NotSimulated) throw error;
        this.call.warn(error instanceof ScriptError ? error.message : where + error.message);
        code = 1;
      }
    };
    const statements = [...statementsOf(script)];
    for (const [index, statement] of statements.entries()) {
      if (statement.accept("exit") || (code !== 0 && file !== undefined)) break;
      if (index > statements.length / 2 && !this.scope) await attempt(() => this.call.midway());
      if (code !== 0 && file !== undefined) break;
      await attempt(() => this.execute(statement), file && `On line ${statement.line} of ${file}:\n`);
    }
    if (this.isChanged || this.scope) await attempt(() => this.commit());
    return code;
  }

  private get zone(): Zone | undefined {
    return this.machine.zones.get(this.name);
  }

  private get current(): ZoneConfig {
    if (!this.config) throw new Failure(`${this.name}: No such zone configured`);
    return this.config;
  }

  private async execute(statement: Statement): Promise<void> {
    await simulated(this.verbs, statement.keyword(), "zonecfg")(statement);
    statement.end();
  }

  /** Such a refusal doesn't count as an error. */
  private isTooLateFor(what: string): boolean {
    if (!this.zone || this.zone.state === "configured") return false;
    this.call.warn(`Zone ${this.name} already installed; ${what} not allowed.`);
    return true;
  }

  private create(statement: Statement): void {
    const words = [];
    while (!statement.isOver()) words.push(statement.value());
    const options = getopt(words, "Fbt:", 0);
    if (this.isTooLateFor("create")) return;
    refuseIf(
      this.zone &&
        !options.has("F") &&
        "Zone exists, input not from terminal and -F not specified:\ncreate command ignored, exiting.",
    );
    const template = options.get("t") ?? "ipkg";
    const preset = (brand: string, ipType: string) => ({
      properties: { brand, autoboot: "false", "ip-type": ipType },
      resources: [],
    });
    if (options.has("b")) this.config = preset("ipkg", "shared");
    else if (template in STOCK_BRANDS) this.config = preset(template, "exclusive");
    else throw new NotSimulated(`the template ${template}`);
    this.isChanged = true;
  }

  private set(statement: Statement): void {
    const name = statement.keyword();
    statement.expect("=");
    if (name === "options") {
      this.optionsInScope().splice(0, Infinity, ...statement.list());
      return;
    }
    const value = statement.value();
    statement.end();
    const { properties } = this.scope?.resource ?? this.current;
    const checks = this.scope ? (RESOURCES[this.scope.resource.type]?.properties ?? {}) : GLOBAL_PROPERTIES;
    if ((name === "zonepath" || name === "brand") && this.isTooLateFor(`set ${name}`)) return;
    refuseIf(simulated(checks, name, `here, the property`)(value, name));
    if (name === "brand") loadBrand(this.machine, value);
    if (name === "ip-type" && value === "exclusive") {
      const { allowsExclusiveIp } = loadBrand(this.machine, properties.brand ?? "");
      refuseIf(!allowsExclusiveIp && "ip-type cannot be 'exclusive' when the brand does not allow it");
    }
    properties[name] = value;
    this.isChanged = true;
  }

  private clear(name: string): void {
    refuseIf(["zonepath", "brand", "ip-type"].includes(name) && `${name}: cannot be cleared`);
    delete (this.scope?.resource ?? this.current).properties[name];
    this.isChanged = true;
  }

  private optionsInScope(): string[] {
    if (this.scope?.resource.type !== "fs") throw new Failure("options: No such property type");
    return this.scope.resource.options;
  }

  private add(statement: Statement): void {
    const type = statement.keyword();
    if (type === "options") {
      this.optionsInScope().push(...statement.list());
      return;
    }
    refuseIf(this.scope && "usage: add <property-name> <property-value>");
    const { key } = simulated(RESOURCES, type, "the resource");
    const exists = this.current.resources.some((other) => other.type === type);
    refuseIf(!key && exists && `The ${type} resource already exists.`);
    this.scope = { resource: { type, properties: {}, options: [] } };
  }

  private matching(type: string, statement: Statement): Resource[] {
    simulated(RESOURCES, type, "the resource");
    const pairs = statement.pairs();
    return this.current.resources.filter(
      (each) => each.type === type && pairs.every(([name, value]) => each.properties[name] === value),
    );
  }

  private select(statement: Statement): void {
    const [found, another] = this.matching(statement.keyword(), statement);
    refuseIf(another && "More than one resource matches");
    if (!found) throw new Failure("No such resource with that id");
    this.scope = { resource: structuredClone(found), replaces: found };
  }

  private remove(statement: Statement): void {
    const isForced = statement.accept("-F");
    const found = this.matching(statement.keyword(), statement);
    refuseIf(!isForced && found.length !== 1 && "No such resource with that id");
    this.current.resources = this.current.resources.filter((each) => !found.includes(each));
    this.isChanged = true;
  }

  private end(): void {
    if (!this.scope) throw new Failure("The end command only makes sense in the resource scope.");
    const { resource, replaces } = this.scope;
    const others = this.current.resources.filter((each) => each !== replaces);
    checkResource(
      resource,
      others.filter(({ type }) => type === resource.type).map((each) => each.properties),
    );
    this.current.resources = [...others, resource];
    this.scope = undefined;
    this.isChanged = true;
  }

  private info(statement: Statement): void {
    if (statement.isOver()) throw new NotSimulated("info of a whole zone");
    const subject = statement.keyword();
    if (subject in GLOBAL_PROPERTIES) {
      this.call.print(`${subject}: ${this.current.properties[subject] ?? ""}`);
      return;
    }
    if (subject.endsWith("-cpu") || subject === "capped-memory") throw new NotSimulated(`info ${subject}`);
    const isSelective = !statement.isOver();
    const found = this.matching(subject, statement);
    if (found.length === 0 && isSelective) this.call.print(`No such ${subject} resource.`);
    for (const { properties, options } of found) {
      const lines = Object.entries(properties).map(
        ([name, value = ""]) => `\t${name}: ${value.includes(" ") ? `"${value}"` : value}`,
      );
      this.call.print(
        `${subject}:`,
        ...lines,
        ...(subject === "fs" ? [`\toptions: [${options.join()}]`] : []),
      );
    }
  }

  private async verify(): Promise<void> {
    refuseIf(this.scope && "Resource specification incomplete.");
    checkConfig(this.current);
    const brand = loadBrand(this.machine, this.current.properties.brand ?? "");
    const draft = new Zone(this.name, this.current);
    const code = await runHook(this.machine, this.call, draft, brand, "verify_cfg", " /dev/null");
    refuseIf(code !== 0 && `${this.name}: Brand-specific error`);
  }

  private async commit(): Promise<void> {
    await this.verify();
    const zone = this.zone ?? new Zone(this.name, this.current);
    zone.config = structuredClone(this.current);
    this.machine.zones.set(this.name, zone);
    this.isChanged = false;
  }

  private delete(statement: Statement): void {
    if (!this.zone) throw new Failure(`${this.name}: No such zone configured`);
    refuseIf(
      !statement.accept("-F") &&
        "Input not from terminal and -F not specified:\ndelete command ignored, exiting.",
    );
    refuseIf(this.zone.id !== undefined && `${this.name}: Zone state is invalid for the requested operation`);
    this.machine.zones.delete(this.name);
    this.config = undefined;
    this.isChanged = false;
  }
}
