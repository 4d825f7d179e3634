#!/usr/bin/env node
import { main } from "@reddwarf/daemon";
import { program } from "./program";

await main(program());
