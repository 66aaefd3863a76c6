import './tables.css'
import type { ReactNode } from 'react'
import { closeItem, openItem, setQuery, useAddress } from '../address.ts'
import { usePages } from '../api/use-pages.ts'
import { Checkbox } from '../ui/controls.tsx'
import { Badge, Empty, Loaded } from '../ui/feedback.tsx'
import { formatTime } from '../ui/format.ts'
import { Hold } from '../ui/hold.tsx'
import { Preview } from '../ui/json-view.tsx'
import { Card } from '../ui/layout.tsx'
import { type Column, Pager, Table } from '../ui/table.tsx'
import { RecordDrawer } from './record-drawer.tsx'
import type { TableDetails, TableRecord } from './types.ts'

const RECORDS_MS = 2000
/** The others are in the opened record. */
const OWN_COLUMNS_MAX = 3

export function Records({ table }: { table: TableDetails }): ReactNode {
  const { query } = useAddress()
  const [errors, chosenId] = [query.has('errors'), query.get('record')]
  const isHeld = query.has('held')
  const isStill = isHeld || chosenId !== null
  const pages = usePages<TableRecord>(
    'records',
    ['tables', table.name, 'records'],
    { newest: true, errors, limit: 25 },
    isStill ? 0 : RECORDS_MS,
  )
  const none = errors ? 'No record has an error' : 'No records yet'
  return (
    <Card
      title="Latest records"
      isFlush
      actions={
        <>
          <Checkbox
            label="Only with errors"
            checked={errors}
            onChange={() => setQuery({ errors: !errors })}
          />
          <Hold
            isHeld={isHeld}
            isStill={isStill}
            isBroken={pages.error !== undefined}
            onChange={(held) => setQuery({ held })}
          />
        </>
      }
    >
      <Loaded from={pages}>
        {(records) =>
          records.length > 0 ? (
            <Table
              label="Records"
              rows={records}
              keyOf={({ id }) => String(id)}
              isCurrent={({ id }) => String(id) === chosenId}
              columns={columnsOf(table, errors)}
            />
          ) : (
            <Empty
              title={(errors ? table.errors : table.records) > 0 ? 'None in this part of the table' : none}
            >
              {pages.next && table.errors > 0 && <p>The next page looks further back.</p>}
            </Empty>
          )
        }
      </Loaded>
      <Pager pages={pages} />
      {chosenId !== null && <RecordDrawer table={table} id={chosenId} onClose={() => closeItem('record')} />}
    </Card>
  )
}

function columnsOf({ fields }: TableDetails, showsErrors: boolean): Column<TableRecord>[] {
  const own = fields.filter(({ builtIn }) => !builtIn).slice(0, OWN_COLUMNS_MAX)
  const values = own.map(
    ({ name }): Column<TableRecord> => ({
      // A field may have the name of another column.
      title: `Field ${name}`,
      head: <span aria-hidden>{name}</span>,
      isMinor: true,
      cell: (record) => (
        <span className="short-value">{record[name] !== null && <Preview value={record[name]} />}</span>
      ),
    }),
  )
  const error: Column<TableRecord> = {
    title: 'Error',
    look: 'wide',
    cell: ({ log }) => log?.errors[0]?.errorMessage,
  }
  return [
    {
      title: 'Record',
      cell: ({ id, error }) => (
        <span className="stage-name">
          <button type="button" className="row-link" onClick={() => openItem({ record: id })}>
            {id}
          </button>
          {error && !showsErrors && <Badge tone="bad">Error</Badge>}
        </span>
      ),
    },
    { title: 'Arrived', cell: ({ create_ts }) => formatTime(create_ts) },
    {
      title: 'Payload',
      look: showsErrors ? undefined : 'wide',
      isMinor: showsErrors,
      cell: ({ source_payload }) => (
        <span className={showsErrors ? 'short-value' : undefined}>
          <Preview value={source_payload} />
        </span>
      ),
    },
    ...(showsErrors ? [error] : values),
  ]
}
