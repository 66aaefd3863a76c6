import type { ReactNode } from 'react'
import { hrefOf, useAddress } from '../address.ts'
import type { Stage } from '../api/project.tsx'
import { formatCount, formatRate } from '../ui/format.ts'
import { Code } from '../ui/json-view.tsx'
import { Figures, Tabs } from '../ui/layout.tsx'
import { NotFound } from '../ui/not-found.tsx'
import { StreamLinks } from '../ui/stage.tsx'
import { WhatItDoes } from '../ui/stage-cards.tsx'
import { countColumn, StageListPage, StagePage } from '../ui/stage-pages.tsx'
import { Graphs } from './graphs.tsx'
import { Loads } from './loads.tsx'

const EXAMPLE = `connections:
  warehouse: { type: sqlite, path: ./warehouse.db }
deliveries:
  orders-copy: { from: orders, connection: warehouse }`

export function DeliveriesSection({ path: [name, tab, ...rest] }: { path: readonly string[] }): ReactNode {
  if (name === undefined) return <DeliveryList />
  if (rest.length > 0 || (tab ?? 'loads') !== 'loads') return <NotFound what="such page" />
  return (
    <StagePage kind="delivery" name={name} section="deliveries">
      {(stage) => <Delivery stage={stage} showsLoads={tab === 'loads'} />}
    </StagePage>
  )
}

function DeliveryList(): ReactNode {
  return (
    <StageListPage
      kind="delivery"
      title="Deliveries"
      summary="Each writes a stream or a view to a destination, and keeps it current."
      columns={[
        { title: 'Reads', isMinor: true, cell: ({ reads }) => <StreamLinks names={reads} /> },
        countColumn('delivered'),
        countColumn('excluded'),
        countColumn('errors'),
      ]}
      whenEmpty={
        <>
          <p>
            Name a destination and what to write to it in <code>millrace.yaml</code>:
          </p>
          <Code label="An example of a delivery" text={EXAMPLE} />
        </>
      }
    />
  )
}

function Delivery({ stage, showsLoads }: { stage: Stage; showsLoads: boolean }): ReactNode {
  const { name, rate, lag, counts, queued } = stage
  const kept = { range: useAddress().query.get('range') }
  return (
    <>
      <Figures
        figures={[
          ['Rate', formatRate(rate)],
          ['Lag', formatCount(lag)],
          ['Delivered live', formatCount(counts.delivered ?? 0)],
          ['Delivered by loads', formatCount(counts.loadDelivered ?? 0)],
          ['Queued', formatCount(queued)],
        ]}
      />
      <Tabs
        label="Parts of the delivery"
        tabs={[
          { label: 'Live data', href: hrefOf(['deliveries', name], kept), isCurrent: !showsLoads },
          {
            label: 'Initial loads',
            href: hrefOf(['deliveries', name, 'loads'], kept),
            isCurrent: showsLoads,
          },
        ]}
      />
      {showsLoads && <Loads stage={stage} />}
      <Graphs stage={stage} lane={showsLoads ? 'loads' : 'live'} />
      <WhatItDoes stage={stage} />
    </>
  )
}
