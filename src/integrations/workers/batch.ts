/** Keeps a command line short. */
export const MAX_BATCH = 64;

/** Moves each item, a commit or a ref, once, one transfer at a time. Those asked for during a transfer share the next. */
export class Batches {
  readonly #moved = new Map<string, Promise<void>>();
  #next: { items: string[]; done: Promise<void> } | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(private readonly move: (items: string[]) => Promise<void>) {}

  async ensure(items: string[]): Promise<void> {
    await Promise.all(items.map((item) => this.#moved.get(item) ?? this.#add(item)));
  }

  /** Marks items as already moved. */
  note(items: string[]): void {
    for (const item of items) this.#moved.set(item, Promise.resolve());
  }

  /** Oldest first. */
  known(): string[] {
    return [...this.#moved.keys()];
  }

  /** Runs `undo` ahead of any later transfer, and forgets the items, so that they can be moved again. */
  forget(items: string[], undo: () => Promise<void>): void {
    for (const item of items) this.#moved.delete(item);
    this.#next = undefined;
    this.#last = this.#last.then(undo).catch(() => {});
  }

  async settled(): Promise<void> {
    await this.#last;
  }

  #add(item: string): Promise<void> {
    if (!this.#next || this.#next.items.length >= MAX_BATCH) {
      const items: string[] = [];
      const done = this.#last.then(() => {
        if (this.#next?.items === items) this.#next = undefined;
        return this.move(items);
      });
      this.#next = { items, done };
      this.#last = done.catch(() => {
        for (const failed of items) this.#moved.delete(failed);
      });
    }
    this.#next.items.push(item);
    this.#moved.set(item, this.#next.done);
    return this.#next.done;
  }
}
