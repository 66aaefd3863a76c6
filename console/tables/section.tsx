import type { ReactNode } from 'react'
import { route } from '../api/client.ts'
import { useStages } from '../api/project.tsx'
import type { Output } from '../api/types.ts'
import { useApi } from '../api/use-api.ts'
import { Loaded } from '../ui/feedback.tsx'
import { Page } from '../ui/layout.tsx'
import { NotFound } from '../ui/not-found.tsx'
import { TableList } from './table-list.tsx'
import { TablePage } from './table-page.tsx'
import type { TableDetails } from './types.ts'

const DETAILS_MS = 2000

export function TablesSection({ path: [name, ...rest] }: { path: readonly string[] }): ReactNode {
  return name === undefined ? <TableList /> : <NamedTable name={name} path={rest} />
}

function NamedTable({ name, path }: { name: string; path: readonly string[] }): ReactNode {
  const details = useApi<TableDetails>(route(['tables', name]), DETAILS_MS)
  const stages = useStages('table')
  const { data: table, error } = details
  // A table's stage keeps the name that the project file gives, also once the table is renamed.
  const stream =
    error?.code === 'unknown-table' ? stages.find((stage) => stage.name === name)?.writes[0] : undefined
  const listed = useApi<Output<'tables'>>(stream && route(['tables']), DETAILS_MS)
  const renamed = listed.data?.tables.find((each) => each.to === stream && each.name !== name)
  if (renamed) return <NamedTable name={renamed.name} path={path} />
  if (error?.code === 'unknown-table') return <NotFound what={`table named “${name}”`} />
  if (error?.code === 'tables-elsewhere') return <TableList />
  if (table)
    return (
      <TablePage
        table={table}
        stage={stages.find(({ writes }) => table.to && writes.includes(table.to))}
        path={path}
      />
    )
  return (
    <Page title={name}>
      <Loaded from={details}>{() => null}</Loaded>
    </Page>
  )
}
