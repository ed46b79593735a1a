# yaml-language-server: $schema=../schemas/test.schema.json
# Run with `crew test`. Agents are scripted; git, gates and the merge queue are real.
fixture:
  check.sh: "! grep -rn BUG src\n"
  src/main.txt: "main\n"
inputs: { goal: Add a and b, test: sh check.sh }
script:
  steps:
    plan:
      output:
        tasks:
          - { id: a, role: builder, prompt: Add a., writes: [src/a.txt] }
          - { id: b, role: builder, prompt: Add b., writes: [src/b.txt] }
    plan/*: { write: { "src/{{name}}.txt": "{{name}}\n" } }
    review: { output: { pass: true, findings: It meets the goal. } }

cases:
  - name: lands every task, and mends a red gate on the way
    script:
      steps:
        plan/b:
          - write: { src/b.txt: "BUG\n" }
          - write: { src/b.txt: "b\n" }
    expect:
      verdict: achieved
      steps:
        plan/a: { status: done, attempts: 1 }
        plan/b: { status: done, attempts: 2, prompt: { contains: "src/b.txt:1:BUG" } }
      files: { src/a.txt: "a\n", src/b.txt: "b\n" }

  - name: writes nothing before the plan is approved
    approve: false
    expect: { exit: 3, steps: { plan/a: { status: waiting, attempts: 0 } }, changed: [] }

  - name: is not achieved while the reviewer objects, though the tests pass
    script:
      steps:
        review: { output: { pass: false, findings: b is only a stub. } }
        repair-*: { append: { src/b.txt: "{{id}}\n" } }
    expect:
      exit: 4
      reason: b is only a stub.
      steps: { repair-1: { prompt: { contains: b is only a stub. } }, repair-2: done, repair-3: null }

  - name: stops when the tests fail before any change
    files: { src/main.txt: "BUG\n" }
    expect: { status: failed, reason: the base is red, changed: [] }
