import { onTestFinished } from 'vitest'
import { pickPorts } from '../../../scripts/services/ports.js'
import { MailServer, type ReceivedMail } from '../../../src/journeys/channels/testing/mail-server.ts'

/** A mail server that keeps its port and its mails through restarts. It ends with the test. */
export class PostOffice {
  readonly port: number
  readonly #servers: MailServer[] = []

  private constructor(port: number) {
    this.port = port
  }

  static async open(): Promise<PostOffice> {
    const office = new PostOffice((await pickPorts(['smtp'])).smtp)
    await office.up()
    onTestFinished(() => office.down())
    return office
  }

  get mails(): ReceivedMail[] {
    return this.#servers.flatMap(({ mails }) => mails)
  }

  /** The highest that a recent mail's subject names. */
  get latestPromotion(): number {
    const recent = this.#servers.flatMap(({ mails }) => mails.slice(-100))
    return Math.max(0, ...recent.map(({ parsed }) => Number(parsed.subject?.split(' ')[1])))
  }

  async up(): Promise<void> {
    this.#servers.push(await MailServer.start({ disabledCommands: ['STARTTLS'] }, this.port))
  }

  async down(): Promise<void> {
    await this.#servers.at(-1)?.close()
  }
}
