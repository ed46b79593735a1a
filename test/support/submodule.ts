/** Commits a submodule at `sub` that holds these files. */
export function addSubmodule(repo, files) {
  for (const [path, text] of Object.entries(files)) repo.write({ [`../inner/${path}`]: text });
  repo.git("init", "-q", "../inner");
  repo.git("-C", "../inner", "add", ".");
  repo.git("-C", "../inner", "commit", "-qm", "Start");
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", "../inner", "sub");
  repo.git("commit", "-qm", "Add a submodule");
}
