import { type ServiceAccount, ServiceAccounts } from "@reddwarf/core";
import { ageColumn, nameColumn } from "../columns";
import type { Kind } from "../kind";

export const serviceAccountKind: Kind<ServiceAccount> = {
  resource: ServiceAccounts,
  shortNames: ["sa"],
  returnsDeleted: true,

  prepareCreate: keepSecretNamesOnly,
  prepareUpdate: keepSecretNamesOnly,

  columns: [
    nameColumn,
    {
      name: "Secrets",
      description: "The number of Secrets listed.",
      cell: ({ secrets }) => secrets?.length ?? 0,
    },
    ageColumn,
  ],
};

function keepSecretNamesOnly(account: ServiceAccount): void {
  account.secrets = account.secrets?.map(({ name }) => ({ name }));
}
