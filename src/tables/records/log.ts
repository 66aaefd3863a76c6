import type { JsonObject } from '../../model/json.ts'
import type { Row } from './cells.ts'

/** One entry of a record's `log`. */
export interface Fault extends JsonObject {
  errorMessage: string
}

/** Sets `error`, and adds to `log`, which is `{"errors": […]}`. */
export function addFault(row: Row, fault: Fault): void {
  row.set('error', 1)
  row.set('log', JSON.stringify({ errors: [...faultsOf(row), fault] }))
}

export function faultsOf(row: Row): Fault[] {
  const log = row.get('log')
  return typeof log === 'string' ? JSON.parse(log).errors : []
}
