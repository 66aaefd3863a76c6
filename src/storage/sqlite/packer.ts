import type { Message } from '../../model/message.ts'
import { ADDRESSES_PER_BLOCK, lengthInBlock, type PackedBlock, packBlock } from './block.ts'
import { Compressor } from './compressor.ts'

/** Large enough to compress well, small enough that one document is quickly read from it. */
const BLOCK_CHARACTERS = 64 * 1024
/** For messages that are only read in order. */
const LONG_BLOCK_CHARACTERS = 8 * BLOCK_CHARACTERS

/** The blocks that are cut from the beginning of a list of messages. */
interface Beginning {
  readonly blocks: Promise<PackedBlock>[]
  count: number
}

/** Cuts the messages of commits into blocks, in order. */
export class Packer {
  readonly #compressor = new Compressor()
  readonly #begun = new WeakMap<readonly Message[], Beginning>()

  /** See `Storage.foresee`. It cuts short blocks, as rows may come to refer to the messages. */
  foresee(messages: readonly Message[]): void {
    const beginning = this.#begun.get(messages) ?? { blocks: [], count: 0 }
    this.#begun.set(messages, beginning)
    this.#cut(messages, beginning, BLOCK_CHARACTERS, false)
  }

  /** @param areAddressed Rows refer to some of them, which will therefore be read one by one. */
  pack(messages: readonly Message[], areAddressed: boolean): Promise<PackedBlock[]> {
    const beginning = this.#begun.get(messages) ?? { blocks: [], count: 0 }
    this.#begun.delete(messages)
    this.#cut(messages, beginning, areAddressed ? BLOCK_CHARACTERS : LONG_BLOCK_CHARACTERS, true)
    return Promise.all(beginning.blocks)
  }

  close(): Promise<void> {
    return this.#compressor.close()
  }

  #cut(messages: readonly Message[], beginning: Beginning, charactersMax: number, isWhole: boolean): void {
    let characters = 0
    for (let end = beginning.count + 1; end <= messages.length; end++) {
      const [last, next] = [messages[end - 1] as Message, messages[end]]
      characters += lengthInBlock(last)
      const hasRoom = characters < charactersMax && end - beginning.count < ADDRESSES_PER_BLOCK
      if (hasRoom && (next ? next.stream === last.stream : !isWhole)) continue
      const block = packBlock(messages.slice(beginning.count, end), (body) => this.#compressor.compress(body))
      // A turn that fails never comes back for its blocks.
      block.catch(() => {})
      beginning.blocks.push(block)
      beginning.count = end
      characters = 0
    }
  }
}
