#!/usr/bin/env node
import { main } from "@reddwarf/daemon";
import { schedulerCommand } from "@reddwarf/scheduler/command";

await main(schedulerCommand(), "reddwarf-scheduler");
