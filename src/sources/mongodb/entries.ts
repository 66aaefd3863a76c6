import type { Entry, RowChange, Subject } from '../capture/database.ts'
import type { Element } from './elements.ts'
import type { Completed } from './look-ups.ts'
import { keyText, recordText } from './values.ts'

/** What an event did to the subjects. A change gives one entry whatever a look-up found, so a re-read counts alike. */
export function entriesOf(event: Completed, subjects: ReadonlyMap<string | undefined, Subject>): Entry[] {
  const table = subjects.get(event.collection)
  const about = (kind: 'truncate' | 'reread', subject: Subject | undefined): Entry[] =>
    subject ? [{ kind, table: subject }] : []
  switch (event.operation) {
    case 'insert':
    case 'update':
    case 'replace':
    case 'delete':
      return table && !event.isOutOfReach ? [changeOf(event, table)] : about('reread', table)
    case 'drop':
      return about('truncate', table)
    case 'rename':
      return [...about('truncate', table), ...about('reread', subjects.get(event.target))]
    default:
      // A `dropDatabase` comes after a `drop` of each collection.
      return []
  }
}

function changeOf({ operation, id, before, after }: Completed, table: Subject): RowChange {
  const text = (document: Element | undefined): string | null =>
    document ? recordText(document, (field) => table.takes(field)) : null
  // An update whose document has gone since is the delete, told early. Whatever came after that is still to come.
  const op = !after ? 'd' : operation === 'insert' ? 'c' : 'u'
  return { kind: 'change', table, op, key: keyText(id as Element), before: text(before), after: text(after) }
}
