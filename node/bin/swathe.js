#!/usr/bin/env node
import { _command } from "../../pkg/dist/node.js";

// A hook may have left a timer or a connection open. All output has been written by now.
process.exit(await _command(process.argv.slice(2)));
