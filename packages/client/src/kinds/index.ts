export { z } from "zod";
export { builtIn } from "./built-in";
export { defineKind, type Kind, type KindOptions, type ObjectOf } from "./define-kind";
export { type Definable, definitionsOf, installKinds, isKind } from "./definitions";
export { conditions, intOrString, keyedList, quantity, rule } from "./fields";
