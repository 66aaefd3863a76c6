import { PencilIcon } from '@primer/octicons-react'
import { type ReactNode, useState } from 'react'
import { hrefOf } from '../address.ts'
import { route } from '../api/client.ts'
import { useProject } from '../api/project.tsx'
import type { Output } from '../api/types.ts'
import { useApi } from '../api/use-api.ts'
import { Button } from '../ui/controls.tsx'
import { Dialog } from '../ui/dialog.tsx'
import { Difference } from '../ui/difference.tsx'
import { Empty, Loaded, Notice, Prose } from '../ui/feedback.tsx'
import { formatTime } from '../ui/format.ts'
import { Code, JsonView } from '../ui/json-view.tsx'
import { kindOf } from '../ui/kinds.ts'
import { Facts, Titled } from '../ui/layout.tsx'
import { DiscardButton, ForceButton, OutcomeNotice, ReplayButton } from './actions.tsx'
import { Editor } from './editor.tsx'
import { Marks } from './marks.tsx'
import type { Outcome } from './outcome.ts'

const ENTRY_MS = 3000

type Entry = Output<'error'>

/** `onClose` is given the outcome if that took the entry out of the queue. */
export function EntryDrawer({ id, onClose }: { id: string; onClose(outcome?: Outcome): void }): ReactNode {
  const entry = useApi<Entry>(route(['errors', id]), ENTRY_MS)
  const [outcome, setOutcome] = useState<Outcome>()
  function finish(last: Outcome): void {
    if ('discarded' in last || last.counts.replayed > (last.counts.waiting ?? 0)) onClose(last)
    else setOutcome(last)
  }
  // An id such as "counts" leads to another route.
  const isUnknown = entry.error?.code === 'unknown-entry' || (entry.data && entry.data.id !== id)
  return (
    <Dialog title="Entry of the replay queue" isDrawer onClose={() => onClose()}>
      {isUnknown ? (
        <Empty title="This entry is not in the queue">
          <p>It may have been replayed or discarded.</p>
        </Empty>
      ) : (
        <>
          {outcome && <OutcomeNotice outcome={outcome} />}
          <Loaded from={entry}>{(found) => <Opened entry={found} onDone={finish} />}</Loaded>
        </>
      )}
    </Dialog>
  )
}

function Opened({ entry, onDone }: { entry: Entry; onDone(outcome: Outcome): void }): ReactNode {
  const { id, stage, group, reason, file, line, time, message, original, superseded, waiting, uneditable } =
    entry
  const [isEditing, setEditing] = useState(false)
  const selection = { ids: [id] }
  const Again = superseded ? ForceButton : ReplayButton
  return (
    <>
      <Notice tone="neutral" title="Why it was rejected">
        <p>
          <Prose text={reason} />
        </p>
      </Notice>
      <Facts
        facts={[
          ['Rejected by', <Rejecter key="rejecter" name={stage} />],
          ['Group', <Marks key="marks" entry={entry} />],
          ['From', [file, line !== undefined && `line ${line}`].filter(Boolean).join(', ') || undefined],
          ['Time', formatTime(time)],
          ['Id', <code key="id">{id}</code>],
        ]}
      />
      {isEditing ? (
        <Editor
          id={id}
          message={message}
          onCancel={() => setEditing(false)}
          onDone={(outcome) => {
            if ('counts' in outcome && outcome.counts.failed === 0) setEditing(false)
            onDone(outcome)
          }}
        />
      ) : (
        <>
          <div className="row">
            {group !== 'Discard only' && !waiting && (
              <Again selection={selection} onDone={onDone}>
                {superseded ? 'Force' : 'Replay'}
              </Again>
            )}
            <Button icon={PencilIcon} disabled={uneditable !== undefined} onClick={() => setEditing(true)}>
              Edit and replay
            </Button>
            <DiscardButton selection={selection} what="this entry" onDone={onDone}>
              Discard
            </DiscardButton>
          </div>
          {uneditable && <p className="muted">It cannot be edited: {uneditable}</p>}
          <Shown label="Message" value={message} />
        </>
      )}
      {typeof original === 'string' && <Shown label="Before it was edited" value={original} />}
      {typeof original === 'object' && (
        <Titled title="What was edited">
          <Difference before={original} after={message} />
        </Titled>
      )}
    </>
  )
}

function Shown({ label, value }: { label: string; value: unknown }): ReactNode {
  return (
    <Titled title={label}>
      {typeof value === 'string' ? (
        <Code label={label} text={value} />
      ) : (
        <JsonView label={label} value={value} />
      )}
    </Titled>
  )
}

function Rejecter({ name }: { name: string }): ReactNode {
  const { stages, streams } = useProject()
  const stage = stages.find((each) => each.name === name)
  if (stage) return <a href={kindOf(stage.kind).href(name)}>{name}</a>
  return streams.some((each) => each.name === name) ? <a href={hrefOf(['streams', name])}>{name}</a> : name
}
