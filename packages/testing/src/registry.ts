import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram, scratchDirectory } from "./host";
import type { TestBlob, TestImage } from "./image";
import { Program } from "./program";

export const REGISTRY_LOGIN = { username: "tester", password: "open sesame" };
/** The same login, with the password as bcrypt. */
const HTPASSWD = "tester:$2b$04$abcdefghijklmnopqrstuu/LVz6MZlItEy42I2juLihZ66HnQx/cy";
const BASIC = Buffer.from(`${REGISTRY_LOGIN.username}:${REGISTRY_LOGIN.password}`).toString("base64");

/** Debian's docker-registry on loopback. */
export class TestRegistry {
  private constructor(
    /** As it appears in an image's name. */
    readonly host: string,
    private readonly directory: string,
    private readonly server: Program,
  ) {}

  static async start({ login = false } = {}): Promise<TestRegistry> {
    const directory = scratchDirectory();
    const [config, htpasswd] = [join(directory, "config.yml"), join(directory, "htpasswd")];
    writeFileSync(htpasswd, HTPASSWD);
    const settings = {
      version: "0.1",
      log: { accesslog: { disabled: true } },
      storage: { inmemory: {} },
      http: { addr: "127.0.0.1:0" },
      ...(login && { auth: { htpasswd: { realm: "test", path: htpasswd } } }),
    };
    writeFileSync(config, JSON.stringify(settings));
    const server = new Program([findProgram("docker-registry") ?? "docker-registry", "serve", config]);
    const [, host = ""] = await server.printed(/listening on (127\.0\.0\.1:\d+)/);
    return new TestRegistry(host, directory, server);
  }

  /** Docker's config.json with the login. */
  get dockerConfig(): string {
    return JSON.stringify({ auths: { [this.host]: { auth: BASIC } } });
  }

  /** A Secret for a pod's `imagePullSecrets`. */
  pullSecret(name: string) {
    const data = { ".dockerconfigjson": Buffer.from(this.dockerConfig).toString("base64") };
    return { metadata: { name }, type: "kubernetes.io/dockerconfigjson", data };
  }

  /** Takes `repository:tag`, and gives the name that a pod would use. */
  async push(name: string, image: TestImage): Promise<string> {
    const [repository = "", tag = "latest"] = name.split(":");
    await this.pushAs(`http://${this.host}/v2/${repository}`, tag, image);
    return `${this.host}/${name}`;
  }

  async stop(): Promise<void> {
    await this.server.stop("SIGKILL");
    rmSync(this.directory, { recursive: true, force: true });
  }

  private async pushAs(
    base: string,
    version: string,
    { manifest, blobs, children }: TestImage,
  ): Promise<void> {
    for (const child of children) await this.pushAs(base, child.manifest.digest, child);
    for (const blob of blobs) {
      const upload = (await send("POST", `${base}/blobs/uploads/`)).get("location") ?? "";
      await send("PUT", `${upload}&digest=${blob.digest}`, blob);
    }
    await send("PUT", `${base}/manifests/${version}`, manifest);
  }
}

async function send(method: string, url: string, blob?: TestBlob): Promise<Headers> {
  const headers = { authorization: `Basic ${BASIC}`, ...(blob && { "content-type": blob.mediaType }) };
  const response = await fetch(url, { method, headers, body: blob?.bytes });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${url}: ${response.status} ${text}`);
  return response.headers;
}
