import { SelfSubjectReviews, TokenReviews } from "@reddwarf/core";
import { badRequest } from "../../rest/errors";
import type { Endpoint } from "../../rest/request";
import type { Store } from "../../store/store";
import { ISSUER } from "../tokens/token-key";
import type { Tokens } from "../tokens/tokens";
import { userInfoOf } from "../user";
import { reviewEndpoint } from "./review";

/** Who am I, and whose is this token? */
export function identityReviewEndpoints(store: Store, tokens: Tokens): Endpoint[] {
  return [
    reviewEndpoint(SelfSubjectReviews, (_review, { user }) => ({ userInfo: userInfoOf(user) })),
    reviewEndpoint(TokenReviews, async ({ spec: { token, audiences = [ISSUER] } }) => {
      if (!token) throw badRequest("a TokenReview needs spec.token");
      await store.sync();
      const login = await tokens.logIn(token, audiences);
      if (!login) return { user: {}, error: "invalid bearer token" };
      const accepted = audiences.filter((audience) => login.audiences.includes(audience));
      return { authenticated: true, user: userInfoOf(login.user), audiences: accepted };
    }),
  ];
}
