// Writes docs/reference/, or the folder that is named. Run it as `npm run schema`, which builds first.

import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { projectJsonSchema } from '../../dist/internals.js'
import { inCheckout } from '../checkout.js'
import { commandsPage } from './commands.js'
import { routesPage } from './routes.js'
import { settingsPage } from './settings.js'

const folder = process.argv[2] ?? inCheckout('docs', 'reference')
await mkdir(folder, { recursive: true })
await writeFile(join(folder, 'settings.md'), settingsPage(JSON.parse(await projectJsonSchema())))
await writeFile(join(folder, 'commands.md'), await commandsPage())
await writeFile(join(folder, 'routes.md'), await routesPage())
