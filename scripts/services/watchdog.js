// Stops the private servers in a folder once their owner is gone, however it ended: that closes stdin.

import { existsSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import { Servers } from './index.js'

const folder = process.argv[2]

await text(process.stdin)
if (existsSync(folder)) await new Servers(folder).stop()
