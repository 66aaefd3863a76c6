/** The results of work on all items. Where some are at fault, it closes in on each of those by halves. */
export async function despiteFaults<Item, Result>(
  items: readonly Item[],
  work: (items: readonly Item[]) => Promise<Result[]>,
  isItemsFault: (error: unknown) => boolean,
  instead: (item: Item, error: Error) => Result[],
): Promise<Result[]> {
  if (items.length === 0) return []
  try {
    return await work(items)
  } catch (error) {
    if (!isItemsFault(error)) throw error
    if (items.length === 1) return instead(items[0] as Item, error as Error)
    const half = items.length >> 1
    const first = await despiteFaults(items.slice(0, half), work, isItemsFault, instead)
    return first.concat(await despiteFaults(items.slice(half), work, isItemsFault, instead))
  }
}
