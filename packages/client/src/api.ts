// `@reddwarf/client/api`: the built-in kinds and their types, for programs outside this repository.
export * from "@reddwarf/core/api";
