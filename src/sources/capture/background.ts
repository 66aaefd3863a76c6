/** Runs calls to a server while the steps go on. A step then finds their results, or throws their failure. */
export class Background {
  readonly #wake: () => void
  #failure: { readonly error: unknown } | undefined

  constructor(wake: () => void) {
    this.#wake = wake
  }

  run(work: () => Promise<void>): void {
    work()
      .catch((error) => (this.#failure ??= { error }))
      .finally(this.#wake)
  }

  throwIfFailed(): void {
    if (this.#failure) throw this.#failure.error
  }
}
