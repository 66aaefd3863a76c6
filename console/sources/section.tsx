import type { ReactNode } from 'react'
import type { Stage } from '../api/project.tsx'
import { formatBytes } from '../ui/format.ts'
import { Code } from '../ui/json-view.tsx'
import { NotFound } from '../ui/not-found.tsx'
import { StageFigures, WhatItDoes } from '../ui/stage-cards.tsx'
import { countColumn, StageListPage, StagePage } from '../ui/stage-pages.tsx'
import { SnapshotButton, SnapshotSummary, Snapshots } from './snapshots.tsx'

export function SourcesSection({ path: [name, ...rest] }: { path: readonly string[] }): ReactNode {
  if (name === undefined) return <SourceList />
  if (rest.length > 0) return <NotFound what="such page" />
  return (
    <StagePage
      kind="source"
      name={name}
      section="sources"
      actions={(stage) => <SnapshotButton stage={stage} />}
    >
      {(stage) => (
        <>
          <StageFigures stage={stage} lagLabel="Rows to read" more={[['Retained log', retainedBy(stage)]]} />
          <Snapshots stage={stage} />
          <WhatItDoes stage={stage} />
        </>
      )}
    </StagePage>
  )
}

function SourceList(): ReactNode {
  return (
    <StageListPage
      kind="source"
      title="Sources"
      summary="Databases, APIs and folders that fill streams."
      columns={[
        { title: 'Snapshot', isMinor: true, cell: (stage) => <SnapshotSummary stage={stage} /> },
        { title: 'Retained log', look: 'number', isMinor: true, cell: (stage) => retainedBy(stage) ?? '–' },
        countColumn('sent'),
      ]}
      whenEmpty={
        <>
          <p>A source reads a database once, and then follows its changes. This begins a project from one:</p>
          <Code label="Command" text="millrace init --from 'postgres://user:password@localhost/shop'" />
        </>
      }
    />
  )
}

function retainedBy({ retainedBytes }: Stage): string | undefined {
  return retainedBytes === undefined ? undefined : formatBytes(retainedBytes)
}
