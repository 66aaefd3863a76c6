import type { ReactNode } from 'react'
import { hrefOf } from '../address.ts'
import type { Output } from '../api/types.ts'
import { Badge, Notice, type Tone } from '../ui/feedback.tsx'
import { capitalized, counted, formatCount, formatTime } from '../ui/format.ts'
import { Scalar } from '../ui/json-view.tsx'
import { WarningText } from '../ui/stage.tsx'
import { Table } from '../ui/table.tsx'

export type Verdict = Output<'verify'>['stages'][number]
type Found = Pick<Verdict, 'counts' | 'differences'>
type Difference = Verdict['differences'][number]

const TONES: Readonly<Record<Verdict['state'], Tone>> = {
  same: 'good',
  mended: 'good',
  differs: 'bad',
  incomplete: 'warn',
  skipped: 'warn',
}

export function VerdictReport({ verdict, startedMs }: { verdict: Verdict; startedMs: number }): ReactNode {
  const { name, state, unit, checked, remaining, notes } = verdict
  const found = counted(totalOf(verdict), 'difference')
  const titles = {
    same: 'No differences',
    mended: `${found}, all mended`,
    differs: remaining ? `${counted(totalOf(remaining), 'difference')} left after the repair` : found,
    incomplete: 'The check is incomplete',
    skipped: 'The check was skipped',
  }
  return (
    <>
      <Notice tone={TONES[state]} title={titles[state]}>
        <p>
          {counted(checked, unit)} checked, beginning at {formatTime(startedMs)}.
        </p>
        {notes.map(({ code, cause, fix }) => (
          <WarningText key={code + cause} cause={cause} fix={fix} />
        ))}
      </Notice>
      <Differences view={name} found={remaining && totalOf(remaining) > 0 ? remaining : verdict} />
    </>
  )
}

function Differences({ view, found }: { view: string; found: Found }): ReactNode {
  const unlisted = totalOf(found) - found.differences.length
  if (found.differences.length === 0) return null
  return (
    <>
      <Table<Difference>
        label="Differences"
        rows={found.differences}
        keyOf={(_, index) => String(index)}
        columns={[
          {
            title: 'What',
            cell: ({ kind, subject }) => <Badge tone="warn">{`${capitalized(kind)} ${subject}`}</Badge>,
          },
          { title: 'Key', cell: (difference) => <Key view={view} difference={difference} /> },
          { title: 'Where', cell: ({ path, detail }) => [path, detail].filter(Boolean).join(': ') },
          { title: 'Is', cell: ({ path, actual }) => path !== undefined && <Value value={actual} /> },
          {
            title: 'Should be',
            cell: ({ path, expected }) => path !== undefined && <Value value={expected} />,
          },
        ]}
      />
      {unlisted > 0 && <p className="muted">And {formatCount(unlisted)} more.</p>}
    </>
  )
}

function Key({
  view,
  difference: { subject, key, of },
}: {
  view: string
  difference: Difference
}): ReactNode {
  const text = JSON.stringify(key)
  const code = <code>{text}</code>
  return (
    <>
      {subject === 'document' ? (
        <a href={hrefOf(['views', view, 'documents', text], { head: of })}>{code}</a>
      ) : (
        code
      )}
      {of && <span className="muted"> of {of}</span>}
    </>
  )
}

function Value({ value }: { value: unknown }): ReactNode {
  return <code className="view-cell">{value === undefined ? 'absent' : <Scalar value={value} />}</code>
}

function totalOf({ counts: { wrong, missing, extra } }: Found): number {
  return wrong + missing + extra
}
