import { Refused } from '../destination.ts'
import { isFault } from './dialect.ts'

/**
 * A value that its column cannot hold is in no row, and must not fail the look-up of the others.
 * @param instead The results for an item that has such a value.
 */
export async function butForMisfits<Item, Result>(
  items: readonly Item[],
  lookUp: (items: readonly Item[]) => Promise<Result[]>,
  instead: Result[] = [],
): Promise<Result[]> {
  try {
    return await lookUp(items)
  } catch (error) {
    if (!(error instanceof Refused || isFault(error, 'Data type', 'Data validation'))) throw error
    if (items.length <= 1) return items.flatMap(() => instead)
    const half = items.length >> 1
    const first = await butForMisfits(items.slice(0, half), lookUp, instead)
    return first.concat(await butForMisfits(items.slice(half), lookUp, instead))
  }
}
