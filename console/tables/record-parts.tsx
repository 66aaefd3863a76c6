// What is shown alike of a stored record and of a tried one.

import type { ReactNode } from 'react'
import { Notice } from '../ui/feedback.tsx'
import type { TableDetails, TableRecord } from './types.ts'

export function Faults({ record: { log } }: { record: TableRecord }): ReactNode {
  return log?.errors.map(({ transformStepName, errorMessage, place }, at) => (
    <Notice
      // biome-ignore lint/suspicious/noArrayIndexKey: a record's faults never move.
      key={at}
      tone="bad"
      title={transformStepName ? `The step ${transformStepName} failed` : 'The record has an error'}
    >
      <p>{errorMessage}</p>
      {place && <p className="mono">{place}</p>}
    </Notice>
  ))
}

/** Undefined if the table has only the fields that all have. */
export function ownFieldsOf({ fields }: TableDetails, record: TableRecord): object | undefined {
  const own = fields.filter(({ builtIn }) => !builtIn)
  return own.length > 0 ? Object.fromEntries(own.map(({ name }) => [name, record[name]])) : undefined
}
