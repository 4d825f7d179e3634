import type { Container, Pod } from "@reddwarf/core";
import type { RootFileSystem } from "../runtimes/runtime";

/** An image, ready for the runtime. */
export interface PodImage {
  readonly id: string;
  readonly root: RootFileSystem;
  readonly entrypoint: readonly string[];
  readonly cmd: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly user?: string;
  readonly workingDirectory?: string;
  readonly stopSignal?: string;
}

const HOST_IMAGE: PodImage = {
  id: "reddwarf.io/host",
  root: { kind: "host" },
  entrypoint: [],
  cmd: ["sh"],
  env: {},
};

export class PodImages {
  ensure(
    _pod: Pod,
    _container: Container,
    _report: (reason: string, message: string) => void,
    _signal: AbortSignal,
  ): Promise<PodImage> {
    return Promise.resolve(HOST_IMAGE);
  }

  hold(_uid: string, _imageId: string): void {}

  release(_uid: string): void {}
}
