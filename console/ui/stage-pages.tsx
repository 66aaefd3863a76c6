// The frames of the pages that list stages, and of the page of one.

import type { ReactNode } from 'react'
import { hrefOf } from '../address.ts'
import { type Stage, useStages } from '../api/project.tsx'
import { Empty } from './feedback.tsx'
import { FindInput, useFinder } from './find.tsx'
import { capitalized, counted, formatCount, formatRate } from './format.ts'
import { kindOf } from './kinds.ts'
import { Card, Page } from './layout.tsx'
import { NotFound } from './not-found.tsx'
import { KindIcon, PauseButton, StageProblems, StateBadge } from './stage.tsx'
import { type Column, Table } from './table.tsx'

interface StageTableProps {
  readonly label: string
  readonly stages: readonly Stage[]
  /** They follow the state. */
  readonly columns?: readonly Column<Stage>[]
}

export function StageTable({ label, stages, columns = [] }: StageTableProps): ReactNode {
  return (
    <Table<Stage>
      label={label}
      rows={stages}
      keyOf={({ name }) => name}
      columns={[
        {
          title: 'Name',
          cell: ({ name, kind }) => (
            <span className="stage-name">
              <KindIcon kind={kind} />
              <a className="row-link" href={kindOf(kind).href(name)} title={name}>
                {name}
              </a>
            </span>
          ),
        },
        { title: 'State', cell: (stage) => <StateBadge stage={stage} /> },
        ...columns,
        { title: 'Rate', look: 'number', isMinor: true, cell: ({ rate }) => formatRate(rate) },
        { title: 'Lag', look: 'number', cell: ({ lag }) => formatCount(lag) },
        { title: 'Queued', look: 'number', isMinor: true, cell: ({ queued }) => formatCount(queued) },
        {
          title: 'Pause or resume',
          head: '',
          look: 'number',
          cell: (stage) => <PauseButton stage={stage} isQuiet />,
        },
      ]}
    />
  )
}

/** A column for one of the stages' counts. */
export function countColumn(count: string): Column<Stage> {
  return {
    title: capitalized(count),
    look: 'number',
    isMinor: true,
    cell: ({ counts }) => formatCount(counts[count] ?? 0),
  }
}

interface StageListProps extends Pick<StageTableProps, 'columns'> {
  readonly kind: string
  readonly title: string
  readonly summary: string
  /** How to get the first one. */
  readonly whenEmpty: ReactNode
}

export function StageListPage({ kind, title, summary, columns, whenEmpty }: StageListProps): ReactNode {
  const stages = useStages(kind)
  const isFound = useFinder()
  const found = stages.filter(({ name }) => isFound(name))
  return (
    <Page title={title} summary={summary}>
      <Card
        isFlush
        title={stages.length > 0 ? counted(found.length, kind, title.toLowerCase()) : undefined}
        actions={<FindInput label={`Find a ${kind}`} />}
      >
        {found.length > 0 ? (
          <StageTable label={title} stages={found} columns={columns} />
        ) : stages.length > 0 ? (
          <Empty title={`No ${kind} matches`} />
        ) : (
          <Empty icon={kindOf(kind).icon} title={`No ${title.toLowerCase()} yet`}>
            {whenEmpty}
          </Empty>
        )}
      </Card>
    </Page>
  )
}

interface StagePageProps {
  readonly kind: string
  readonly name: string
  /** The first segment of its address, such as `views`. */
  readonly section: string
  actions?(stage: Stage): ReactNode
  children(stage: Stage): ReactNode
}

export function StagePage({ kind, name, section, actions, children }: StagePageProps): ReactNode {
  const stage = useStages(kind).find((each) => each.name === name)
  if (!stage) return <NotFound what={`${kind} named “${name}”`} />
  return (
    <Page
      title={name}
      parent={{ label: capitalized(section), href: hrefOf([section]) }}
      badge={<StateBadge stage={stage} />}
      actions={
        <>
          {actions?.(stage)}
          <PauseButton stage={stage} />
        </>
      }
    >
      <StageProblems stage={stage} />
      {children(stage)}
    </Page>
  )
}
