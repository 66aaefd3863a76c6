import type { Change, StoreHalf } from '../halves.ts'
import type { Storage } from '../storage.ts'
import type { Write } from '../store.ts'

/** The embedded store without its log. It needs no fence: a lease gives it one worker, and ends only with it. */
export function embeddedHalf(storage: Storage): StoreHalf {
  const write = ({ writes }: Change): Promise<void> =>
    storage.commit({ writes: writes.map(withText), messages: [] })
  return {
    store: storage.store,
    write,
    claim: async () => ({ write, release: async () => {} }),
    flush: () => storage.flush(),
    tryLease: (name) => storage.tryLease(name),
    isLeased: (name) => storage.isLeased(name),
    close: () => storage.close(),
  }
}

function withText(write: Write): Write {
  if (write.value === null || typeof write.value === 'string') return write
  return { ...write, value: write.value.payload ?? '' }
}
