import { DASHBOARD_PATH, isJsonObject, StatusError, TICKET_PATH, type TicketAnswer } from "@reddwarf/core";
import { causeOf, UserError } from "@reddwarf/daemon";
import { type Cluster, withCluster } from "../client-commands/cluster";
import { print, safeText, styled } from "../client-commands/terminal";
import { openInBrowser } from "./browser";
import type { DashboardFlags } from "./command";

/** The link alone goes to standard output, for scripts. */
export async function dashboard(flags: DashboardFlags): Promise<void> {
  const { link, user, expires, fingerprint } = await withCluster(flags, askForLink);
  print([link]);
  print(
    [
      "",
      `This link signs in as ${user}. It works once, until ${new Date(expires).toTimeString().slice(0, 5)}.`,
      "A browser that doesn't know the cluster's CA warns that the connection is not private.",
      "Go on only if the certificate that it shows has this SHA-256 fingerprint:",
      styled("bold", fingerprint),
    ],
    process.stderr,
  );
  if (!flags.open) return;
  await openInBrowser(link).catch((error: unknown) =>
    print(["", `Open the link yourself: no browser could be started (${causeOf(error)}).`], process.stderr),
  );
}

async function askForLink({ client: { transport }, server }: Cluster) {
  const noDashboard = new UserError(
    `${safeText(server)} has no dashboard: it is not a Reddwarf API server, or it is an older one`,
  );
  const answer = await transport.request("POST", TICKET_PATH).catch(async (error: unknown) => {
    if (!(error instanceof StatusError) || ![403, 404, 405].includes(error.code)) throw error;
    // Kubernetes refuses a path that it lacks just as Reddwarf refuses a user. Only Reddwarf minds the method.
    const toGet = await transport.read(TICKET_PATH).catch((refusal: unknown) => refusal);
    throw error.code === 403 && toGet instanceof StatusError && toGet.code === 405 ? error : noDashboard;
  });
  if (!isTicket(answer)) throw noDashboard;
  const page = `${transport.server.replace(/\/+$/, "")}${DASHBOARD_PATH}/`;
  return { ...answer, link: `${page}#ticket=${encodeURIComponent(answer.ticket)}` };
}

function isTicket(answer: unknown): answer is TicketAnswer {
  const fields = ["ticket", "user", "expires", "fingerprint"];
  return isJsonObject(answer) && fields.every((field) => typeof answer[field] === "string");
}
