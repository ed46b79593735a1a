/** Keeps a command line short. */
export const MAX_BATCH = 64;

/** Moves each commit once, one transfer at a time. Those asked for during a transfer share the next. */
export class Batches {
  readonly #moved = new Map<string, Promise<void>>();
  #next: { commits: string[]; done: Promise<void> } | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(private readonly move: (commits: string[]) => Promise<void>) {}

  async ensure(commits: string[]): Promise<void> {
    await Promise.all(commits.map((commit) => this.#moved.get(commit) ?? this.#add(commit)));
  }

  /** These need no moving. */
  note(commits: string[]): void {
    for (const commit of commits) this.#moved.set(commit, Promise.resolve());
  }

  /** Oldest first. */
  known(): string[] {
    return [...this.#moved.keys()];
  }

  /** Undoes the move of these before any later transfer, which would move them again. */
  forget(commits: string[], undo: () => Promise<void>): void {
    for (const commit of commits) this.#moved.delete(commit);
    this.#next = undefined;
    this.#last = this.#last.then(undo).catch(() => {});
  }

  async settled(): Promise<void> {
    await this.#last;
  }

  #add(commit: string): Promise<void> {
    if (!this.#next || this.#next.commits.length >= MAX_BATCH) {
      const commits: string[] = [];
      const done = this.#last.then(() => {
        if (this.#next?.commits === commits) this.#next = undefined;
        return this.move(commits);
      });
      this.#next = { commits, done };
      this.#last = done.catch(() => {
        for (const failed of commits) this.#moved.delete(failed);
      });
    }
    this.#next.commits.push(commit);
    this.#moved.set(commit, this.#next.done);
    return this.#next.done;
  }
}
