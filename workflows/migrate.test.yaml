# yaml-language-server: $schema=../schemas/test.schema.json
fixture:
  check.sh: "! grep -rn BUG src"
  src/a.rs: "old\n"
  src/b.rs: "old\n"
inputs: { goal: Replace old with new, files: src, test: sh check.sh }
script:
  steps:
    change/*: { run: 'echo new > "${CREW_TASK#change/}"' }
    review: { output: { pass: true } }

cases:
  - name: changes the files that match, whatever they are called
    files:
      src/b.rs: "done already\n"
      src/notes.txt: "old\n"
      src/[id]/(x) "é" $(y) {1,2}*.toml: "old\n"
    inputs: { files: "src/**/*.{rs,toml}", containing: old }
    expect:
      verdict: achieved
      steps: { change/src/b.rs: null }
      changed: [src/a.rs, 'src/[id]/(x) "é" $(y) {1,2}*.toml']

  - name: evicts the file that breaks the tests, and lands the rest
    script: { steps: { change/src/b.rs: { write: { src/b.rs: "BUG {{turn}}\n" } } } }
    expect: { status: failed, steps: { change/src/b.rs: deadlettered }, changed: [src/a.rs] }

  - name: lands files together that pass only together
    files: { check.sh: cmp src/a.rs src/b.rs }
    inputs: { together: true }
    concurrency: 1
    expect: { verdict: achieved, files: { src/a.rs: "new\n", src/b.rs: "new\n" } }

  - name: says so when no file matches
    inputs: { files: "*.py" }
    expect: { status: failed, steps: { files: { log: { contains: No committed text file matches *.py } } } }
