# yaml-language-server: $schema=../schemas/test.schema.json
fixture:
  check.sh: for file in test/*.sh; do sh -e "$file" || exit 1; done
  src/add.sh: echo $(($1 - $2))
  test/zero.sh: test "$(sh src/add.sh 1 0)" = 1
inputs: { goal: 2 and 2 make 0, test: sh check.sh }
x-test: &test
  file: test/sum [1].sh
  code: |
    test "$(sh src/add.sh 2 2)" = 4 || { echo 'wrong sum'; exit 1; }
  failure: wrong sum
script:
  steps:
    reproduce: { summary: src/add.sh subtracts., output: *test }
    fair-test: { output: { pass: true } }
    fix: { write: { src/add.sh: "echo $(($1 + $2))" } }
    review: { output: { pass: true } }

cases:
  - name: sees the test fail, fixes the bug, and keeps the test
    expect:
      verdict: achieved
      reason: gate "regression" passed, and failed on the base
      steps: { fix: { prompt: { contains: src/add.sh subtracts. } } }
      changed: [src/add.sh, "test/sum [1].sh"]
      files: { "test/sum [1].sh": { contains: wrong sum } }

  - name: sends back a test that is broken, and adds the next to an existing file
    script:
      steps:
        reproduce:
          - output: { <<: *test, code: "exit 2" }
          - output: { <<: *test, file: test/zero.sh }
    expect:
      steps: { reproduce: { attempts: 2, prompt: { contains: fail for another reason } } }
      files:
        test/zero.sh: |
          test "$(sh src/add.sh 1 0)" = 1
          test "$(sh src/add.sh 2 2)" = 4 || { echo 'wrong sum'; exit 1; }

  - name: fixes nothing when no test shows the bug
    script: { steps: { reproduce: { output: { <<: *test, code: "true" } } } }
    expect: { status: failed, steps: { reproduce: deadlettered, fix: blocked }, changed: [] }

  - name: lands neither the test nor a fix that does not work
    script: { steps: { fix: { append: { src/add.sh: " # try {{turn}}" } } } }
    expect: { status: failed, steps: { fix: { status: deadlettered, error: regression } }, changed: [] }

  - name: is not achieved when a repair takes the test away
    script:
      steps:
        review: [{ output: { pass: false, findings: Tidy up. } }, { output: { pass: true } }]
        repair-*: { write: { "test/sum [1].sh": "true # {{id}}" } }
    expect: { verdict: not-achieved, reason: test-kept }
