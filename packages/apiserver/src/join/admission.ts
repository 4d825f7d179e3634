import { Secrets } from "@reddwarf/core";
import { type AdmissionPlugin, writes } from "../admission/admission";
import { accessTo } from "../auth/access";
import { authorize, type Authorizer } from "../auth/authorizer";
import { TOKEN_TYPE } from "./token";

const JOIN_TOKENS = { group: "reddwarf.io", plural: "jointokens" };

/** A join token leads to the cluster's keys, so the right to write Secrets must not be enough to make one. */
export function joinTokens(authorizer: Authorizer): AdmissionPlugin {
  return {
    validate(attempt) {
      if (writes(attempt, Secrets) && attempt.object.type === TOKEN_TYPE)
        authorize(authorizer, attempt.options.user, accessTo("create", JOIN_TOKENS));
    },
  };
}
