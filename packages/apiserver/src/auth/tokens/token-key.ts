import { createHash, createHmac, createPublicKey, type KeyObject } from "node:crypto";

/** Also the audience of a token that is meant for the API. */
export const ISSUER = "https://kubernetes.default.svc";
const ALGORITHM = "ES256";
const JWKS_PATH = "/openid/v1/jwks";
/** Another server's clock may be ahead of ours. */
const CLOCK_SKEW_SECONDS = 60;

export interface Identified {
  readonly name: string;
  readonly uid?: string;
}

/** What a ServiceAccount token says, under the names that Kubernetes gives it. */
export interface Claims {
  readonly aud: string[];
  readonly exp: number;
  readonly iat: number;
  readonly nbf: number;
  readonly jti: string;
  readonly sub: string;
  readonly "kubernetes.io": {
    readonly namespace: string;
    readonly serviceaccount: Identified;
    readonly pod?: Identified;
    readonly secret?: Identified;
    /** Beside a pod, it only says where that runs. */
    readonly node?: Identified;
  };
}

/** Signs and verifies JWTs with the cluster's P-256 key. The library is loaded when the first one comes. */
export class TokenKey {
  private readonly publicKey: KeyObject;
  private readonly id: string;
  private readonly digestKey: Buffer;

  constructor(private readonly privateKey: KeyObject) {
    this.publicKey = createPublicKey(privateKey);
    const der = this.publicKey.export({ type: "spki", format: "der" });
    this.id = createHash("sha256").update(der).digest("base64url");
    this.digestKey = privateKey.export({ type: "pkcs8", format: "der" });
  }

  /** Stands for a secret in the store. Nobody can test a guess against it without this key, and it dies with it. */
  digest(secret: string): string {
    return createHmac("sha256", this.digestKey).update(secret).digest("hex");
  }

  async sign(claims: Claims): Promise<string> {
    const { SignJWT } = await import("jose/jwt/sign");
    const header = { alg: ALGORITHM, kid: this.id };
    return new SignJWT({ ...claims, iss: ISSUER }).setProtectedHeader(header).sign(this.privateKey);
  }

  /** Undefined for anything that this key didn't sign, and for a token outside its time. */
  async verify(token: string): Promise<Claims | undefined> {
    const { jwtVerify } = await import("jose/jwt/verify");
    const checks = { algorithms: [ALGORITHM], issuer: ISSUER, clockTolerance: CLOCK_SKEW_SECONDS };
    return jwtVerify<Claims>(token, this.publicKey, checks).then(
      ({ payload }) => payload,
      () => undefined,
    );
  }

  /** By path: the OpenID Connect documents with which others can verify our tokens. */
  documents(): Record<string, object> {
    const key = { use: "sig", kid: this.id, alg: ALGORITHM, ...this.publicKey.export({ format: "jwk" }) };
    return {
      [JWKS_PATH]: { keys: [key] },
      "/.well-known/openid-configuration": {
        issuer: ISSUER,
        jwks_uri: ISSUER + JWKS_PATH,
        response_types_supported: ["id_token"],
        subject_types_supported: ["public"],
        id_token_signing_alg_values_supported: [ALGORITHM],
      },
    };
  }
}
