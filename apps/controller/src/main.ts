#!/usr/bin/env node
import { main } from "@reddwarf/daemon";
import { controllerCommand } from "@reddwarf/controller/command";

await main(controllerCommand(), "reddwarf-controller");
