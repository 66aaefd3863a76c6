// What a project must have in its file before it can have journeys.

import type { ReactNode } from 'react'
import { useProject } from '../api/project.tsx'
import { Empty, Notice } from '../ui/feedback.tsx'
import { Code } from '../ui/json-view.tsx'
import { kindOf } from '../ui/kinds.ts'
import { Card, Page } from '../ui/layout.tsx'
import { CARRIERS, carriersOf, type Medium } from './model/blanks.ts'

const MEDIA = Object.keys(CARRIERS) as Medium[]
const EITHER = new Intl.ListFormat('en-GB', { type: 'disjunction' })
const PREVIEW = 'connections:\n  preview: { type: preview }'

export function NoJourneys(): ReactNode {
  const canSend = useCanCarry(MEDIA)
  return (
    <Page title="Journeys">
      <Card>
        <Empty icon={kindOf('journey').icon} title="Journeys are not turned on">
          <p>
            A journey leads people through messages, waits and branches. To draw one here, add this to{' '}
            <code>millrace.yaml</code>, and start <code>millrace run</code> again.
          </p>
          <Code label="Settings" text={canSend ? 'journeys: {}' : `journeys: {}\n${PREVIEW}`} />
        </Empty>
      </Card>
    </Page>
  )
}

/** Shows nothing if the project has a connection for this kind of message, or without a kind, for any. */
export function MissingConnection({ medium }: { medium?: Medium }): ReactNode {
  if (useCanCarry(medium ? [medium] : MEDIA)) return null
  return (
    <Notice tone="warn" title={`No connection can carry ${medium ? 'this message' : 'messages'} yet`}>
      <div className="stack tight">
        <p>
          Add one of the type {EITHER.format(CARRIERS[medium ?? 'email'])} to <code>millrace.yaml</code>, and
          start <code>millrace run</code> again. This one sends nothing, and keeps each message for you to
          look at:
        </p>
        <Code label="Settings" text={PREVIEW} />
      </div>
    </Notice>
  )
}

function useCanCarry(media: readonly Medium[]): boolean {
  const { connections } = useProject()
  return media.some((medium) => carriersOf(medium, connections).length > 0)
}
