import type { ReactNode } from 'react'
import { hrefOf } from '../address.ts'
import { type Stream, useProject } from '../api/project.tsx'
import { Badge } from '../ui/feedback.tsx'
import { counted, formatRate } from '../ui/format.ts'
import { Page, Tabs } from '../ui/layout.tsx'
import { NotFound } from '../ui/not-found.tsx'
import { QueuedNotice } from '../ui/stage.tsx'
import { Details } from './details.tsx'
import { Messages } from './messages.tsx'
import { Send } from './send.tsx'

const TABS: readonly (readonly [
  segment: string,
  label: string,
  Pane: (props: { stream: Stream }) => ReactNode,
])[] = [
  ['', 'Messages', Messages],
  ['details', 'Details', Details],
  ['send', 'Send', Send],
]

export function StreamPage({ name, tab }: { name: string; tab: string }): ReactNode {
  const stream = useProject().streams.find((each) => each.name === name)
  const [, , Pane] = TABS.find(([segment]) => segment === tab) ?? []
  if (!stream) return <NotFound what={`stream named “${name}”`} />
  if (!Pane) return <NotFound what="such page" />
  const { key, messages, rate, queued, builtIn } = stream
  const facts = [
    counted(messages, 'message'),
    rate && formatRate(rate),
    key.length > 0 && `keyed by ${key.join(', ')}`,
  ]
  return (
    <Page
      title={name}
      parent={{ label: 'Streams', href: hrefOf(['streams']) }}
      badge={builtIn && <Badge>Built in</Badge>}
      summary={facts.filter(Boolean).join(' · ')}
    >
      <QueuedNotice name={name} queued={queued} />
      <Tabs
        label="Stream"
        tabs={TABS.map(([segment, label]) => ({
          label,
          href: hrefOf(['streams', name, segment].filter(Boolean)),
          isCurrent: segment === tab,
        }))}
      />
      <Pane stream={stream} />
    </Page>
  )
}
