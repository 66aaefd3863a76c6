import type { Qos } from '../../../mqtt/message.ts'
import { covers } from '../../../mqtt/topic.ts'
import { nameAfter } from '../../catalog/names.ts'
import { Pattern } from '../../catalog/pattern.ts'
import { type Declaration, foldName } from '../../catalog/table.ts'
import type { PublisherSettings } from '../settings.ts'
import { Template } from './template.ts'

/** What the search for cycles needs of a table. */
export type TableLinks = Pick<Declaration, 'name' | 'topics' | 'steps' | 'to'>

/** An entry of `mqtt.publish`. */
export interface Publisher {
  readonly name: string
  readonly from: string
  readonly template: Template
  readonly qos: Qos
  readonly retain: boolean
  /** The first name of the table for those of its topics that no other takes. */
  readonly table: string
  /** The streams to which the project file forwards its records. */
  readonly causes: readonly string[]
}

export function definePublisher(
  name: string,
  settings: PublisherSettings,
  tables: readonly TableLinks[],
): Publisher {
  const { from, topic, qos, retain } = settings
  const template = new Template(topic)
  const table = nameAfter('mqtt_pub_', name)
  const named = (wanted: string): TableLinks | undefined =>
    tables.find((each) => foldName(each.name) === foldName(wanted))
  const fed = template.problem ? [] : withTargets(takersOf(template, tables, named(table)), named)
  return { name, from, template, qos, retain, table, causes: fed.flatMap(({ to }) => to ?? []) }
}

/** These tables, and all into which their steps insert, at any remove. */
export function withTargets<Table extends Pick<TableLinks, 'steps'>>(
  first: readonly Table[],
  named: (name: string) => Table | undefined,
): Table[] {
  const tables = new Set(first)
  for (const { steps = [] } of tables) {
    for (const step of steps) {
      const target = step.method === 'jsonToDifferentTableFields' && named(step.table)
      if (target) tables.add(target)
    }
  }
  return [...tables]
}

/** A message goes to the first table that matches, so none after one that takes them all. */
function takersOf(
  template: Template,
  tables: readonly TableLinks[],
  own: TableLinks | undefined,
): TableLinks[] {
  const takers: TableLinks[] = []
  for (const table of tables) {
    const filters = table.topics
      .map((text) => new Pattern(text))
      .flatMap(({ isValid, filter }) => (isValid ? filter : []))
    if (filters.some((filter) => template.mayMatch(filter))) takers.push(table)
    if (filters.some((filter) => covers(filter, template.filter))) return takers
  }
  return own ? [...takers, own] : takers
}
