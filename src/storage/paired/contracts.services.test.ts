import { afterAll } from 'vitest'
import { ServerSite, STORES } from '../testing/server-site.ts'
import { storageContract } from '../testing/storage-contract.ts'
import { PairedStorage } from './paired-storage.ts'

const sites = new Map<string, ServerSite>()

afterAll(() => Promise.all([...sites.values()].map((site) => site.remove())))

for (const type of STORES) {
  storageContract(`Kafka with the ${type}`, async (folder) => {
    const site = sites.get(folder) ?? new ServerSite(type)
    sites.set(folder, site)
    return new PairedStorage(await site.halves())
  })
}
