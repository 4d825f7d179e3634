#!/usr/bin/env node
import { main } from "@reddwarf/daemon";
import { agentCommand } from "@reddwarf/node-agent/command";

await main(agentCommand(), "reddwarf-node-agent");
