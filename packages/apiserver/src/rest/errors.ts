import {
  qualifiedName,
  type Resource,
  type StatusCause,
  type StatusDetails,
  StatusError,
} from "@reddwarf/core";

type Named = Pick<Resource, "group" | "plural" | "kind">;

export function detailsOf({ group, plural }: Named, name: string | undefined): StatusDetails {
  return { name, group: group || undefined, kind: plural };
}

export function badRequest(message: string): StatusError {
  return new StatusError(400, "BadRequest", message);
}

export function forbidden(
  resource: Named,
  name: string | undefined,
  why: string,
  causes?: StatusCause[],
): StatusError {
  const subject = name ? `${qualifiedName(resource)} "${name}"` : qualifiedName(resource);
  return new StatusError(403, "Forbidden", `${subject} is forbidden: ${why}`, {
    ...detailsOf(resource, name),
    causes,
  });
}

export function notFound(resource: Named, name: string): StatusError {
  return new StatusError(
    404,
    "NotFound",
    `${qualifiedName(resource)} "${name}" not found`,
    detailsOf(resource, name),
  );
}

export function noSuchRoute(): StatusError {
  return new StatusError(404, "NotFound", "the server could not find the requested resource", {});
}

export function methodNotAllowed(): StatusError {
  return new StatusError(
    405,
    "MethodNotAllowed",
    "the server does not allow this method on the requested resource",
    {},
  );
}

export function alreadyExists(resource: Named, name: string): StatusError {
  return new StatusError(
    409,
    "AlreadyExists",
    `${qualifiedName(resource)} "${name}" already exists`,
    detailsOf(resource, name),
  );
}

export function conflict(resource: Named, name: string, why: string): StatusError {
  const message = `Operation cannot be fulfilled on ${qualifiedName(resource)} "${name}": ${why}`;
  return new StatusError(409, "Conflict", message, detailsOf(resource, name));
}

export function invalid(
  { group, kind }: Pick<Named, "group" | "kind">,
  name: string | undefined,
  causes: StatusCause[],
): StatusError {
  const problems = causes.map(({ field = "", message = "" }) => `${field}: ${message}`);
  const summary = problems.length > 1 ? `[${problems.join(", ")}]` : problems.join();
  const message = `${group ? `${kind}.${group}` : kind} "${name ?? ""}" is invalid: ${summary}`;
  return new StatusError(422, "Invalid", message, {
    name: name || undefined,
    group: group || undefined,
    kind,
    causes,
  });
}
