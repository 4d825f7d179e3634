import { open } from "node:fs/promises";
import { Digester } from "../digest";
import { SourceError, TransientError } from "../errors";
import { checkDigest, type Descriptor, MANIFEST_TYPES } from "../manifest";
import type { Dial } from "./dial";
import type { Endpoint } from "./endpoints";
import { bodyOf, Http, type Patience, readBody, refusal, type Request, type Response } from "./http";
import { answerChallenge, loginAdvice, parseChallenge } from "./login";

const ACCEPT = { accept: MANIFEST_TYPES.join(", ") };

/** One repository at one endpoint, for the length of a pull. */
export class Repository {
  private readonly http: Http;
  private origins: readonly string[];
  private authorization: string | undefined;

  constructor(
    private readonly endpoint: Endpoint,
    patience?: Patience,
    dial?: Dial,
  ) {
    this.http = new Http(endpoint.mayBeInsecure, patience, dial);
    this.origins = endpoint.origins;
  }

  read(kind: "manifests" | "blobs", version: string, signal: AbortSignal): Promise<Buffer> {
    const headers = kind === "manifests" ? ACCEPT : {};
    return this.http.retrying(signal, async () =>
      readBody(await this.get(`${kind}/${version}`, { headers, signal })),
    );
  }

  /** What the registry says that a tag stands for. Unlike reading the manifest, this counts against no quota. */
  async currentDigest(version: string, signal: AbortSignal): Promise<unknown> {
    const { message } = await this.get(`manifests/${version}`, { method: "HEAD", headers: ACCEPT, signal });
    return message.resume().headers["docker-content-digest"];
  }

  /** Saves a blob and verifies it. A download that is cut goes on from where it was. */
  async download(
    { digest, size }: Descriptor,
    path: string,
    onBytes: (doneBytes: number) => void,
    signal: AbortSignal,
  ): Promise<void> {
    const file = await open(path, "ax");
    let [digester, doneBytes] = [new Digester(digest), 0];
    const attempt = async () => {
      const headers = doneBytes > 0 && doneBytes < size ? { range: `bytes=${doneBytes}-` } : undefined;
      const response = await this.get(`blobs/${digest}`, { headers, signal });
      if (response.status !== 206) {
        [digester, doneBytes] = [new Digester(digest), 0];
        await file.truncate();
      }
      for await (const chunk of bodyOf(response)) {
        if (doneBytes + chunk.length > size)
          throw new SourceError(`${digest} has over the stated ${size} bytes`);
        await file.appendFile(chunk);
        digester.update(chunk);
        onBytes((doneBytes += chunk.length));
      }
      if (doneBytes < size)
        throw new TransientError(`${digest} was cut short at ${doneBytes} of ${size} bytes`);
    };
    await this.http.retrying(signal, attempt, () => doneBytes).finally(() => file.close());
    checkDigest(digest, digester.finish());
  }

  /** Logs in when challenged, which also renews a token that has run out. */
  private async get(path: string, request: Request): Promise<Response> {
    let response = await this.send(path, request);
    // A host that we were redirected to has no claim to our login.
    if (response.status === 401 && response.url.origin === new URL(this.origins[0] ?? "").origin) {
      const challenge = parseChallenge(response.message.headers["www-authenticate"]);
      const refused = await refusal(response, loginAdvice(this.endpoint.credential));
      this.authorization =
        challenge && (await answerChallenge(this.http, challenge, this.endpoint, request.signal));
      if (!this.authorization) throw refused;
      response = await this.send(path, request);
    }
    if (response.status === 200 || response.status === 206) return response;
    throw await refusal(response, response.status === 401 ? loginAdvice(this.endpoint.credential) : "");
  }

  /** The first request settles which of the origins answers. */
  private async send(path: string, request: Request): Promise<Response> {
    const { repository, mirrored } = this.endpoint;
    let failure: unknown;
    for (const origin of this.origins) {
      const url = new URL(`/v2/${repository}/${path}`, origin);
      if (mirrored) url.searchParams.set("ns", mirrored);
      try {
        const response = await this.http.send(url, { ...request, authorization: this.authorization });
        this.origins = [origin];
        return response;
      } catch (error) {
        failure = error;
      }
    }
    throw failure;
  }
}
