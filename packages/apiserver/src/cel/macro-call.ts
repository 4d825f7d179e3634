import type { ASTNode } from "@marcbachmann/cel-js";
import { type Code, CompileError, type Scope } from "./scope";
import { DYN, type Type } from "./types";

export interface Call {
  readonly node: ASTNode;
  readonly name: string;
  readonly target: Code;
  readonly args: readonly ASTNode[];
  readonly scope: Scope;
  readonly compile: (node: ASTNode, scope: Scope) => Code;
}

/** Compiles the arguments after the first few, which name variables of these types. */
export function bodiesOf({ args, scope, compile }: Call, types: readonly Type[]): [Code, ...Code[]] {
  const locals = args.slice(0, types.length).map((arg, index) => {
    if (arg.op !== "id") throw new CompileError(arg, "argument must be a simple name");
    return [arg.args, types[index] ?? DYN] as const;
  });
  return args.slice(types.length).map((arg) => compile(arg, scope.with(locals))) as [Code, ...Code[]];
}
