import { BroadcastIcon } from '@primer/octicons-react'
import type { ReactNode } from 'react'
import { hrefOf } from '../address.ts'
import { route } from '../api/client.ts'
import { type Stage, useStages } from '../api/project.tsx'
import { useApi } from '../api/use-api.ts'
import { TablesElsewhere } from '../tables/elsewhere.tsx'
import { Empty, Loading } from '../ui/feedback.tsx'
import { formatCount, formatRate } from '../ui/format.ts'
import { Code } from '../ui/json-view.tsx'
import { Card, Figures, Page, Tabs } from '../ui/layout.tsx'
import { NotFound } from '../ui/not-found.tsx'
import { StageProblems, StateBadge } from '../ui/stage.tsx'
import { Clients } from './clients.tsx'
import { Publishers } from './publishers.tsx'
import { Topics } from './topics.tsx'

const SUMMARY = 'The broker keeps every message as a record of a table, and serves subscribers from there.'

const TABS = [
  { label: 'Topics', path: [], Part: Topics },
  { label: 'Clients', path: ['clients'], Part: Clients },
  { label: 'Publishers', path: ['publishers'], Part: Publishers },
]

export function MqttSection({ path }: { path: readonly string[] }): ReactNode {
  const [broker] = useStages('broker')
  const publishers = useStages('publisher')
  const current = TABS.find((tab) => tab.path.join('/') === path.join('/'))
  if (!current) return <NotFound what="such page" />
  return (
    <Page title="MQTT" summary={SUMMARY} badge={broker && <StateBadge stage={broker} />}>
      {[...(broker ? [broker] : []), ...publishers].map((stage) => (
        <StageProblems key={stage.name} stage={stage} />
      ))}
      {broker ? (
        <>
          <BrokerFigures broker={broker} />
          <Tabs
            label="Parts of the broker"
            tabs={TABS.map((tab) => ({
              label: tab.label,
              href: hrefOf(['mqtt', ...tab.path]),
              isCurrent: tab === current,
            }))}
          />
          <current.Part />
        </>
      ) : (
        <>
          <NoBroker />
          {publishers.length > 0 && <Publishers />}
        </>
      )}
    </Page>
  )
}

function BrokerFigures({ broker: { counts, rate } }: { broker: Stage }): ReactNode {
  const count = (name: string): string => formatCount(counts[name] ?? 0)
  return (
    <Figures
      figures={[
        ['Connections', count('connections')],
        ['Subscriptions', count('subscriptions')],
        ['Rate', formatRate(rate)],
        ['Received in this run', count('received')],
        ['Sent', count('sent')],
        ['Refused', count('refused')],
      ]}
    />
  )
}

/** In a cluster, the status has the broker only on the worker that holds the tables. */
function NoBroker(): ReactNode {
  const { data, error } = useApi(route(['mqtt', 'topics'], { limit: 1 }))
  if (error?.code === 'tables-elsewhere') return <TablesElsewhere error={error} />
  return (
    <Card>
      {(data ?? error) ? (
        <Empty icon={BroadcastIcon} title="The broker is off">
          <p>
            To turn it on, add this to <code>millrace.yaml</code>, and start <code>millrace run</code> again:
          </p>
          <Code label="The setting of the broker" text="mqtt: { port: 1883 }" />
          <p>Each new topic then gets a table by itself.</p>
        </Empty>
      ) : (
        <Loading />
      )}
    </Card>
  )
}
