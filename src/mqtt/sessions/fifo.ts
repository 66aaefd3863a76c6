/** An array whose `shift` stays quick however long it is. */
export class Fifo<Item> {
  #items: Item[] = []
  #start = 0

  get first(): Item | undefined {
    return this.#items[this.#start]
  }

  push(item: Item): void {
    this.#items.push(item)
  }

  shift(): void {
    if (++this.#start * 2 >= this.#items.length) this.#items = this.takeAll()
  }

  takeAll(): Item[] {
    const items = this.#items.slice(this.#start)
    this.#items = []
    this.#start = 0
    return items
  }
}
