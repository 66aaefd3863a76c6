import type { Position } from '../../log.ts'
import type { KafkaClient } from '../client.ts'
import { offsetsOf } from '../position.ts'
import type { Routes } from '../routes.ts'
import { Group } from './group.ts'
import { OffsetReporter, type ReporterSettings } from './offset-reporter.ts'

/** Shows a member's positions in its own group, and in the groups that the settings name for its streams. */
export class Progress {
  readonly #routes: Routes
  readonly #own: ReporterSettings
  readonly #reporters: { client: KafkaClient; name: string; reporter: OffsetReporter }[] = []

  /** `own` is for the member's own group. */
  constructor(routes: Routes, own: ReporterSettings) {
    this.#routes = routes
    this.#own = own
  }

  add(position: Position): void {
    for (const offset of offsetsOf(position)) {
      if (!this.#own.owns(offset.partition)) continue
      const { client, group } = this.#routes.of(offset.stream)
      for (const name of new Set([this.#own.group.name, group ?? this.#own.group.name])) {
        this.#reporterFor(client, name).add(offset)
      }
    }
  }

  prune(): void {
    for (const { reporter } of this.#reporters) reporter.prune()
  }

  async flush(): Promise<void> {
    await Promise.all(this.#reporters.map(({ reporter }) => reporter.flush()))
  }

  close(): void {
    for (const { reporter } of this.#reporters) reporter.close()
  }

  #reporterFor(client: KafkaClient, name: string): OffsetReporter {
    const known = this.#reporters.find((each) => each.client === client && each.name === name)
    if (known) return known.reporter
    const member = name === this.#own.group.name ? this.#own.member : undefined
    const reporter = new OffsetReporter({ ...this.#own, group: new Group(client, name), member })
    this.#reporters.push({ client, name, reporter })
    return reporter
  }
}
