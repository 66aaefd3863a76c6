import type { API } from '@platformatic/kafka'
import type { Job } from '../../cluster.ts'
import type { Broker, KafkaClient } from '../client.ts'
import type { Routes } from '../routes.ts'

/** A consumer group, as one client reaches it. */
export class Group {
  readonly client: KafkaClient
  readonly name: string
  #coordinator: Broker | undefined

  constructor(client: KafkaClient, name: string) {
    this.client = client
    this.name = name
  }

  async coordinator(): Promise<Broker> {
    this.#coordinator ??= await this.client.coordinator('group', this.name)
    return this.#coordinator
  }

  /** To be called after any failure, since the group may have moved to another broker. */
  forgetCoordinator(): void {
    this.#coordinator = undefined
  }

  /** Sends the coordinator a request that it answers promptly. */
  async send<Args extends unknown[], Response>(api: API<Args, Response>, ...args: Args): Promise<Response> {
    try {
      return await this.client.send(await this.coordinator(), api, ...args)
    } catch (error) {
      this.forgetCoordinator()
      throw error
    }
  }
}

/** The group in which a job's workers meet. It lives where the job's exchange does. */
export function groupOf(routes: Routes, { name, exchange }: Job): Group {
  const route = exchange === undefined ? undefined : routes.of(exchange)
  return new Group(route?.client ?? routes.main, route?.group ?? routes.settings.topicPrefix + name)
}
