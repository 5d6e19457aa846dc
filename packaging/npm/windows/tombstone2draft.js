#!/usr/bin/env node
// As a handler, this program gets JSON through npm's batch file, where quotes
// have to be doubled. Node reads those rightly, and Go does not.
const { spawnSync } = require('node:child_process');
const { join } = require('node:path');

for (const event of ['SIGINT', 'SIGBREAK']) process.on(event, () => {}); // The program gets them too.
const result = spawnSync(join(__dirname, 'tombstone2draft.exe'), process.argv.slice(2), { stdio: 'inherit' });
if (result.error) console.error(`tombstone2draft: cannot start: ${result.error.message}`);
process.exitCode = result.status ?? 1;
