import type { IncomingMessage } from "node:http";
import type { Store } from "../store/store";
import type { Access } from "./access";
import type { Authenticator } from "./authenticator";
import { authorize, type Authorizer } from "./authorizer";
import { impersonationIn } from "./impersonation";
import { ANONYMOUS, type Login, type User } from "./user";

/** A request that has been let in. */
export interface Pass {
  /** In whose name it acts. */
  readonly user: User;
  /** Who logged in, which is another only under impersonation. */
  readonly caller: User;
  readonly login: Login;
  /** Whether it would still be let in. A watch asks before it sends anything. */
  readonly holds: () => boolean;
}

/** Authentication, impersonation and authorization, in that order. */
export class Gate {
  constructor(
    private readonly store: Store,
    private readonly authenticator: Authenticator,
    private readonly authorizer: Authorizer,
  ) {}

  /** Throws 401 or 403. `onIdentified` is called before any right is checked. */
  async admit(
    request: IncomingMessage,
    access: Access,
    onIdentified?: (caller: User, impersonated: User | undefined) => void,
  ): Promise<Pass> {
    const { authorizer } = this;
    const login = await this.authenticator.authenticate(request);
    let impersonation;
    try {
      impersonation = impersonationIn(request);
    } finally {
      onIdentified?.(login.user, impersonation?.user);
    }
    const { user = login.user, needs = [] } = impersonation ?? {};
    const isAllowed = () =>
      needs.every((need) => authorizer.allows(login.user, need)) && authorizer.allows(user, access);

    if (!isAllowed()) {
      // The right may just have been granted through another server. Strangers don't get to make the store work.
      if (login.user !== ANONYMOUS) await this.store.sync();
      for (const need of needs) authorize(authorizer, login.user, need);
      authorize(authorizer, user, access);
    }
    return { user, caller: login.user, login, holds: () => login.holds() && isAllowed() };
  }
}
