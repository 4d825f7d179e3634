#!/usr/bin/env node
import { main } from "@reddwarf/daemon";
import { apiserverCommand } from "@reddwarf/apiserver/command";

await main(apiserverCommand(), "reddwarf-apiserver");
