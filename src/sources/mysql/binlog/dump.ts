import type { Place } from '../position.ts'
import type { Server } from '../server.ts'
import { type Link, SILENCE_MS } from '../session.ts'

const COM_BINLOG_DUMP = 0x12
const STOP_AT_END = 1
const PACKET_HEADER_BYTES = 4

/** The socket is left alone once so much waits to be decoded. */
const QUEUE_BYTES_MAX = 2 ** 20
const HEARTBEAT_NS = 2e9

/**
 * Checksums are understood, and so are MariaDB's own events. The server waits a day for a reader that is held up.
 * MySQL 8.0.26 gave the variables second names.
 */
const SET_UP = `SET @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE',
  @master_heartbeat_period = ${HEARTBEAT_NS}, @source_heartbeat_period = ${HEARTBEAT_NS},
  @mariadb_slave_capability = 4, net_write_timeout = 86400`

/** What mysql2 hands to a command. It uses the object again, but not the buffer. */
interface Packet {
  readonly buffer: Buffer
  readonly offset: number
  readonly end: number
  isError(): boolean
  isEOF(): boolean
  asError(encoding: string): Error
}

/** The part of mysql2 that runs commands. Its own binlog stream drops the bytes of events, and errors. */
interface Commands {
  sequenceId: number
  addCommand(command: { execute(packet?: Packet): boolean; onResult(error: Error): void }): void
  writePacket(packet: { buffer: Buffer; length(): number; writeHeader(sequenceId: number): void }): void
}

/** The bytes of the binlog's events, over a connection of their own. */
export class Dump {
  readonly #link: Link
  readonly #watch: NodeJS.Timeout
  #queue: Buffer[] = []
  #queueBytes = 0
  #isHeard = false
  #hasEnded = false
  #failure: Error | undefined
  #notify: (() => void) | undefined

  private constructor(link: Link) {
    this.#link = link
    link.onEnd((failure) => this.#end(failure))
    this.#watch = setInterval(() => {
      if (!this.#isHeard && this.#queueBytes < QUEUE_BYTES_MAX) link.close('it has gone silent')
      this.#isHeard = false
    }, SILENCE_MS / 4)
  }

  /** @param replicaId Takes the place of any reader with that id. Without one, the dump stops at the log's end. */
  static async open(server: Server, from: Place, replicaId?: number): Promise<Dump> {
    const link = await server.open()
    await link.rows(SET_UP).catch((error) => {
      link.close()
      throw error
    })
    const dump = new Dump(link)
    dump.#request(from, replicaId)
    return dump
  }

  /** All that has arrived, and at least one event, unless the log has ended. */
  async next(): Promise<Buffer[]> {
    if (this.#queue.length === 0 && !this.#hasEnded) {
      await new Promise<void>((resolve) => {
        this.#notify = resolve
      })
    }
    const events = this.#queue
    if (events.length === 0 && this.#failure) throw this.#failure
    const wasPaused = this.#queueBytes >= QUEUE_BYTES_MAX
    this.#queue = []
    this.#queueBytes = 0
    this.#isHeard = true
    if (wasPaused && !this.#hasEnded) this.#link.driver.resume()
    return events
  }

  close(): void {
    this.#link.close()
  }

  #request({ file, offset }: Place, replicaId: number | undefined): void {
    const buffer = Buffer.concat([Buffer.alloc(PACKET_HEADER_BYTES + 11), Buffer.from(file)])
    let at = buffer.writeUInt8(COM_BINLOG_DUMP, PACKET_HEADER_BYTES)
    at = buffer.writeUInt32LE(offset, at)
    at = buffer.writeUInt16LE(replicaId === undefined ? STOP_AT_END : 0, at)
    buffer.writeUInt32LE(replicaId ?? 0, at)
    const commands = this.#link.driver as unknown as Commands
    commands.addCommand({
      onResult: (error) => this.#end(this.#link.failure(error)),
      execute: (packet) => {
        if (packet) return this.#receive(packet)
        commands.sequenceId = 0
        const writeHeader = (): number => buffer.writeUInt32LE(buffer.length - PACKET_HEADER_BYTES)
        commands.writePacket({ buffer, length: () => buffer.length, writeHeader })
        return false
      },
    })
  }

  /** Whether the command is over. */
  #receive(packet: Packet): boolean {
    if (packet.isError() || packet.isEOF()) {
      this.#end(packet.isError() ? this.#link.failure(packet.asError('utf8')) : undefined)
      return true
    }
    this.#isHeard = true
    this.#queue.push(packet.buffer.subarray(packet.offset + 1, packet.end))
    this.#queueBytes += packet.end - packet.offset
    if (this.#queueBytes >= QUEUE_BYTES_MAX) this.#link.driver.pause()
    this.#wake()
    return false
  }

  #end(failure: Error | undefined): void {
    clearInterval(this.#watch)
    if (!this.#hasEnded) this.#failure = failure
    this.#hasEnded = true
    this.#wake()
  }

  #wake(): void {
    this.#notify?.()
    this.#notify = undefined
  }
}
