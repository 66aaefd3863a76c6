import type { Upload } from '../../formats/upload.ts'
import type { Problem } from '../../model/problem.ts'
import { breathe } from '../../runtime/breathe.ts'
import type { Call } from '../../runtime/operation.ts'
import { counted } from '../../runtime/operation-parts.ts'
import type { Write } from '../../storage/store.ts'
import { digestOf } from '../digest.ts'
import type { Journeys } from '../journeys.ts'
import { FROM_FILE, publishJourney } from '../lifecycle/publish.ts'
import type { Listed } from '../lifecycle/roster.ts'
import { SERVICES } from '../topics.ts'
import { Agenda } from './agenda.ts'
import { Archive, type Imported, newBatch } from './archive.ts'
import { announcement, archiveFile } from './archiving.ts'
import { FileReader } from './file-reader.ts'
import { Forecast } from './forecast.ts'
import { openTaker, type Taker } from './taker.ts'

export interface ImportResult {
  readonly forecast: Forecast
  readonly batches: string[]
  readonly warnings: Problem[]
}

interface Archived {
  readonly batch: Imported
  /** Stands for the journey, the source and the records. */
  readonly digest: string
}

/**
 * Archives all files, and only then announces them, so that a failure before that enters nobody. From then until
 * the result is ready, the agenda notes their content: the same import, made again after a crash, resumes this one.
 */
export async function importUploads(
  journeys: Journeys,
  { name, source }: { name: string; source?: string | undefined },
  uploads: readonly Upload[],
  call: Call,
): Promise<ImportResult> {
  const taker = openTaker(await published(journeys, name, call), source)
  const { store } = journeys.runtime.storage
  const run = new ImportRun(journeys, taker, await Archive.open(store), await Agenda.open(store), call)
  return run.import(uploads)
}

/** A journey of the project file that no `run` has published yet is published now, as `run` would. */
async function published(journeys: Journeys, name: string, { signal }: Call): Promise<Listed> {
  const declared = journeys.declared.find((journey) => journey.name === name)
  if (declared && !(await journeys.roster()).get(name)) {
    await publishJourney(journeys, declared, FROM_FILE, signal)
    await journeys.settle([SERVICES.control], signal)
  }
  return (await journeys.roster()).require(name)
}

class ImportRun {
  readonly #journeys: Journeys
  readonly #taker: Taker
  readonly #archive: Archive
  readonly #agenda: Agenda
  readonly #call: Call
  readonly #warnings: Problem[] = []
  /** The batches that are to be removed, unless they are announced. */
  readonly #own = new Set<string>()

  constructor(journeys: Journeys, taker: Taker, archive: Archive, agenda: Agenda, call: Call) {
    this.#journeys = journeys
    this.#taker = taker
    this.#archive = archive
    this.#agenda = agenda
    this.#call = call
  }

  async import(uploads: readonly Upload[]): Promise<ImportResult> {
    const forecast = new Forecast([this.#taker])
    const archived: Archived[] = []
    try {
      for (const upload of uploads) archived.push(await this.#archiveOne(upload, forecast))
      const batches = await this.#announce(archived.filter(({ batch }) => batch.records > 0))
      this.#warnings.push(...(await this.#journeys.settle([SERVICES.imports], this.#call.signal)))
      await this.#commit(archived.map(({ digest }) => this.#agenda.remove('untold', digest)))
      return { forecast, batches, warnings: this.#warnings }
    } finally {
      // What cannot be removed now expires.
      for (const id of this.#own) await this.#remove(id).catch(() => {})
    }
  }

  async #archiveOne(upload: Upload, forecast: Forecast): Promise<Archived> {
    const { setup, runtime } = this.#journeys
    const { name: journey, source } = this.#taker
    const batch = newBatch({ source, journey, type: 'FLAT_FILE', file: upload.name }, runtime.clock.nowMs())
    const reader = new FileReader(upload, this.#taker, setup.limits)
    const steps = archiveFile({ archive: this.#archive, batch, reader, limits: setup.limits })
    this.#own.add(batch.id)
    let step = await steps.next()
    try {
      for (; !step.done; step = await steps.next()) {
        await this.#commit(step.value)
        await this.#giveWay(undefined, `${counted(batch.records, 'record')} read`)
      }
    } finally {
      await steps.return(undefined as never)
    }
    this.#warnings.push(...reader.warnings)
    for await (const { number, records } of this.#archive.chunks(batch.id)) {
      forecast.add(records, batch)
      await this.#giveWay(number / batch.chunks, `${counted(batch.records, 'record')} to check`)
    }
    return { batch, digest: digestOf(`${journey}\n${source}\n${step.value.digest}`) }
  }

  /** The batches come before the messages, which Kafka would otherwise hand out first. */
  async #announce(archived: readonly Archived[]): Promise<string[]> {
    const writes: Write[] = []
    const batches: Imported[] = []
    for (const { batch, digest } of archived) {
      const untold = await this.#agenda.get('untold', digest)
      const earlier = untold && (await this.#archive.batch(untold.batch))
      batches.push(earlier ?? batch)
      if (earlier) this.#warnings.push(resumed(batch.file))
      else {
        writes.push(this.#archive.put({ ...batch, state: 'whole' }))
        writes.push(this.#agenda.put('untold', { id: digest, batch: batch.id }))
      }
    }
    for (const { id } of batches) this.#own.delete(id)
    await this.#commit(writes)
    const nowMs = this.#journeys.runtime.clock.nowMs()
    await this.#journeys.write(batches.map((batch) => announcement(batch, nowMs)))
    return batches.map(({ id }) => id)
  }

  async #remove(id: string): Promise<void> {
    for (let isGone = false; !isGone; ) {
      const removal = await this.#archive.removeSome(id)
      await this.#commit(removal.writes)
      isGone = removal.isGone
    }
  }

  async #commit(writes: readonly Write[]): Promise<void> {
    if (writes.length > 0) await this.#journeys.runtime.storage.commit({ writes, messages: [] })
  }

  async #giveWay(fraction: number | undefined, text: string): Promise<void> {
    this.#call.signal?.throwIfAborted()
    this.#call.advance?.({ fraction, text })
    await breathe()
  }
}

function resumed(place: string | undefined): Problem {
  const cause =
    'an import of the same records was cut short or is under way. That one goes on, so nobody enters twice.'
  return { code: 'resumed-import', place, cause }
}
