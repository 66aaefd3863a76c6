import type { Item } from './item.ts'

/** `processed` is the sum of the next three. `filtered` messages were not for the destination. */
export const COUNT_NAMES = ['processed', 'delivered', 'excluded', 'errors', 'filtered'] as const
export type CountName = (typeof COUNT_NAMES)[number]
export type Counts = Record<CountName, number>

export const NO_COUNTS: Readonly<Counts> = { processed: 0, delivered: 0, excluded: 0, errors: 0, filtered: 0 }

/** @param lost How many rows the destination dropped after it had taken them. */
export function countsOf(items: readonly Item[], lost: number): Counts {
  const counts = { ...NO_COUNTS, delivered: -lost, errors: lost }
  for (const { outcome } of items) counts[outcome as CountName]++
  return { ...counts, processed: items.length - counts.filtered }
}

export function sum(a: Readonly<Counts>, b: Readonly<Counts>): Counts {
  return Object.fromEntries(COUNT_NAMES.map((name) => [name, a[name] + b[name]])) as Counts
}

/** What `status` calls a count of the delivery's loads. */
export function loadCountName(name: CountName): string {
  return `load${name.charAt(0).toUpperCase()}${name.slice(1)}`
}
