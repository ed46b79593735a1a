/** A file's text in one tree, by its path from the top of the repository. */
export type Read = (path: string) => Promise<string | undefined>;

export function remembered(read: Read): Read {
  const texts = new Map<string, ReturnType<Read>>();
  return (path) => {
    const text = texts.get(path) ?? read(path);
    texts.set(path, text);
    return text;
  };
}
