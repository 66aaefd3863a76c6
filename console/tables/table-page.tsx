import type { ReactNode } from 'react'
import { hrefOf } from '../address.ts'
import type { Stage } from '../api/project.tsx'
import { capitalized, formatCount } from '../ui/format.ts'
import { Card, Figures, Page, Tabs } from '../ui/layout.tsx'
import { NotFound } from '../ui/not-found.tsx'
import { PauseButton, StageProblems, StateBadge, StreamLinks } from '../ui/stage.tsx'
import { Table } from '../ui/table.tsx'
import { Records } from './records.tsx'
import { SqlBox } from './sql-box.tsx'
import { Steps } from './steps.tsx'
import { TrySteps } from './try-steps.tsx'
import type { TableDetails } from './types.ts'

interface Part {
  readonly label: string
  readonly path: readonly string[]
  show(table: TableDetails): ReactNode
}

const PARTS: readonly Part[] = [
  { label: 'Records', path: [], show: (table) => <Records table={table} /> },
  { label: 'Fields', path: ['fields'], show: (table) => <Fields table={table} /> },
  { label: 'Steps', path: ['steps'], show: (table) => <Steps table={table} /> },
  { label: 'Try it', path: ['try'], show: (table) => <TrySteps table={table} /> },
  { label: 'SQL', path: ['sql'], show: ({ name }) => <SqlBox table={name} /> },
]

interface TablePageProps {
  readonly table: TableDetails
  /** Only a table that is forwarded to a stream has one. */
  readonly stage: Stage | undefined
  readonly path: readonly string[]
}

export function TablePage({ table, stage, path }: TablePageProps): ReactNode {
  const { name, records, errors, retention, topics, to } = table
  const current = PARTS.find((part) => part.path.join('/') === path.join('/'))
  if (!current) return <NotFound what="such page" />
  return (
    <Page
      title={name}
      parent={{ label: 'Tables', href: hrefOf(['tables']) }}
      badge={stage && <StateBadge stage={stage} />}
      actions={stage && <PauseButton stage={stage} />}
      summary={
        <>
          Takes {topics.length > 0 ? <code>{topics.join(', ')}</code> : 'inserts'}
          {to && (
            <>
              , and writes the stream <StreamLinks names={[to]} />
            </>
          )}
          .
        </>
      }
    >
      {stage && <StageProblems stage={stage} />}
      <Figures
        figures={[
          ['Records', formatCount(records)],
          ['With errors', formatCount(errors)],
          ['Lag', stage && formatCount(stage.lag)],
          ['Kept', capitalized(retention)],
        ]}
      />
      <Tabs
        label="Parts of the table"
        tabs={PARTS.map((part) => ({
          label: part.label,
          href: hrefOf(['tables', name, ...part.path]),
          isCurrent: part === current,
        }))}
      />
      {current.show(table)}
    </Page>
  )
}

function Fields({ table: { fields } }: { table: TableDetails }): ReactNode {
  return (
    <Card isFlush>
      <Table
        label="Fields"
        rows={fields}
        keyOf={({ name }) => name}
        columns={[
          { title: 'Field', cell: ({ name }) => <span className="mono">{name}</span> },
          { title: 'Type', cell: ({ type }) => type },
          {
            title: 'Notes',
            look: 'wide',
            cell: ({ builtIn, nullable, indexed }) => (
              <span className="muted">
                {capitalized(
                  [builtIn && 'built in', !nullable && 'not null', indexed && 'indexed']
                    .filter(Boolean)
                    .join(', '),
                )}
              </span>
            ),
          },
        ]}
      />
    </Card>
  )
}
