import { z } from 'zod'
import { databaseSources } from './capture/settings.ts'
import { folderSourceSettings } from './folder/settings.ts'
import { httpSourceSettings } from './http/settings.ts'

const source = z.discriminatedUnion('type', [...databaseSources, httpSourceSettings, folderSourceSettings])

export const sourcesSettings = z
  .record(z.string(), source)
  .prefault({})
  .describe('Databases, HTTP APIs and folders whose changes are captured into streams.')

export type SourceSettings = z.output<typeof source>
