import { FileIcon, UploadIcon } from '@primer/octicons-react'
import { type ReactNode, useRef, useState } from 'react'
import { hrefOf } from '../../address.ts'
import { post } from '../../api/client.ts'
import type { Output } from '../../api/types.ts'
import { useAction } from '../../api/use-action.ts'
import { usePages } from '../../api/use-pages.ts'
import { Button, Field, Form, LinkButton } from '../../ui/controls.tsx'
import { Badge, Empty, Failure, Loaded, Notice, Prose } from '../../ui/feedback.tsx'
import { counted, formatCount, formatTime } from '../../ui/format.ts'
import { Card } from '../../ui/layout.tsx'
import { type Column, Pager, Table } from '../../ui/table.tsx'
import { journeyHref, journeyRoute, POLL_MS, type Summary } from '../api.ts'
import { type Definition, itemsAt, textAt } from '../model/paths.ts'
import { rejectionText } from '../model/rewording.ts'
import { isOver } from '../states.tsx'

type Outcome = Output<'importAudience'>
type Import = Output<'audienceImports'>

const REJECTED_SHOWN_MAX = 50

const IMPORT_COLUMNS: readonly Column<Import>[] = [
  { title: 'Time', cell: ({ time }) => formatTime(time) },
  {
    title: 'From',
    look: 'wide',
    isMinor: true,
    cell: ({ source, type, file }) => `${source} · ${file ?? (type === 'REST' ? 'REST calls' : 'upload')}`,
  },
  {
    title: 'State',
    cell: ({ status }) =>
      status === 'mapped' ? <Badge tone="good">Done</Badge> : <Badge tone="accent">Under way</Badge>,
  },
  { title: 'Records', look: 'number', isMinor: true, cell: ({ records }) => formatCount(records) },
  { title: 'Accepted', look: 'number', cell: ({ accepted }) => formatCount(accepted) },
  { title: 'Skipped', look: 'number', isMinor: true, cell: ({ skipped }) => formatCount(skipped) },
  { title: 'Rejected', look: 'number', cell: ({ rejected }) => formatCount(rejected) },
]

export function Audience({ journey, definition }: { journey: Summary; definition: Definition }): ReactNode {
  const pages = usePages<Import>('imports', ['journeys', journey.name, 'imports'], { limit: 25 }, POLL_MS)
  return (
    <>
      <Upload journey={journey} definition={definition} />
      <Card title="Imports" isFlush>
        <Loaded from={pages}>
          {(imports) =>
            imports.length > 0 ? (
              <Table label="Imports" rows={imports} keyOf={({ id }) => id} columns={IMPORT_COLUMNS} />
            ) : (
              <Empty icon={FileIcon} title="No imports yet" />
            )
          }
        </Loaded>
        <Pager pages={pages} />
      </Card>
    </>
  )
}

function Upload({
  journey: { name, state },
  definition,
}: {
  journey: Summary
  definition: Definition
}): ReactNode {
  const ids = itemsAt(definition, ['audience', 'id']).map((path) => textAt(definition, path))
  const sources = itemsAt(definition, ['entry'])
    .filter((entry) => textAt(definition, [...entry, 'stream']) === undefined)
    .map((entry) => textAt(definition, [...entry, 'source']) ?? name)
  const [chosen, setChosen] = useState('')
  const source = sources.includes(chosen) ? chosen : sources[0]
  const input = useRef<HTMLInputElement>(null)
  const upload = useAction(async () => {
    const outcome = await post<Outcome>(
      journeyRoute(name, ['imports'], { source }),
      input.current?.files?.[0],
    )
    // So that a second click does not enter the same people again.
    input.current?.form?.reset()
    return outcome
  })
  if (isOver(state))
    return <Notice tone="neutral" title="This journey is over, and takes nobody until it is begun anew" />
  if (ids.length === 0)
    return (
      <Notice
        tone="neutral"
        title="This journey cannot take a file yet"
        actions={
          <LinkButton href={journeyHref(name, ['edit'], { part: 'audience' })}>Choose the column</LinkButton>
        }
      >
        <p>It must know which column tells people apart, such as their email address.</p>
      </Notice>
    )
  return (
    <Card title="Upload an audience">
      <Form onSubmit={upload.run}>
        <Field
          label="File"
          hint={`CSV with a header row, or TSV, JSON or NDJSON. It needs the column ${ids.join(' and ')}. Spell the other columns as the messages do: {{ name }} does not find Name. People enter at once, and get the journey's messages.`}
        >
          <input ref={input} type="file" required accept=".csv,.tsv,.txt,.json,.ndjson,.jsonl,.gz" />
        </Field>
        <div className="row bottom">
          {sources.length > 1 && (
            <Field label="Source">
              <select value={source} onChange={({ target }) => setChosen(target.value)}>
                {sources.map((each) => (
                  <option key={each}>{each}</option>
                ))}
              </select>
            </Field>
          )}
          <Button type="submit" look="primary" icon={UploadIcon} isBusy={upload.isBusy}>
            Upload
          </Button>
        </div>
      </Form>
      <Failure error={upload.error} />
      {upload.result && <UploadOutcome name={name} outcome={upload.result} />}
    </Card>
  )
}

function UploadOutcome({ name, outcome }: { name: string; outcome: Outcome }): ReactNode {
  const { accepted, skipped, rejected, rejectedCount = rejected.length, warnings = [] } = outcome
  const parts = [
    `Accepted ${counted(accepted, 'record')}`,
    skipped && `skipped ${formatCount(skipped)} by the entry's conditions`,
    rejectedCount && `rejected ${formatCount(rejectedCount)}`,
  ]
  return (
    <Notice
      tone={rejectedCount > 0 || accepted === 0 ? 'warn' : 'good'}
      title={parts.filter(Boolean).join(', ')}
      actions={
        rejectedCount > 0 && (
          <LinkButton href={hrefOf(['queue'], { stage: name })}>Open the replay queue</LinkButton>
        )
      }
    >
      {warnings.map(({ cause, fix = '' }) => (
        <p key={cause}>
          <Prose text={`${cause} ${fix}`} />
        </p>
      ))}
      {rejected.slice(0, REJECTED_SHOWN_MAX).map(({ line, reason }) => (
        <p key={`${line} ${reason}`}>
          <b>Line {formatCount(line)}:</b> {rejectionText(reason)}
        </p>
      ))}
      {rejectedCount > REJECTED_SHOWN_MAX && <p>The replay queue has all of them.</p>}
    </Notice>
  )
}
