import { z } from 'zod'
import type { JsonObject } from '../../model/json.ts'
import type { Finding } from '../../model/problem.ts'
import { defaultStream, type StreamDefinition } from '../../model/stream.ts'
import { readSettings } from '../../project/read-settings.ts'
import { declareViews } from '../definition/define.ts'
import { viewsSettings } from '../definition/settings.ts'
import type { View } from '../view.ts'

/** The `views` section as a user writes it. */
export type ViewsInput = NonNullable<z.input<typeof viewsSettings>>

export interface Planned {
  readonly views: readonly View[]
  readonly catalog: readonly StreamDefinition[]
  readonly findings: readonly Finding[]
}

export function stream(name: string, settings: Partial<StreamDefinition>): StreamDefinition {
  return { ...defaultStream(name), ...settings }
}

/** Checks and plans views as a project does. */
export function plan(
  settings: ViewsInput,
  streams: readonly StreamDefinition[] = [],
  shared = false,
): Planned {
  const findings: Finding[] = []
  const report = (finding: Finding): void => void findings.push(finding)
  const { views } = readSettings(
    z.object({ views: viewsSettings }),
    { views: settings as JsonObject },
    [],
    report,
  )
  const declared = declareViews(views, report)
  const catalog = [...streams, ...declared.map(({ outputStream }) => outputStream)]
  const streamOf = (name: string): StreamDefinition =>
    catalog.find((definition) => definition.name === name) ?? defaultStream(name)
  return {
    views: declared.map(({ define }) => define({ stream: streamOf, shared, topicOf: () => undefined })),
    catalog,
    findings,
  }
}
