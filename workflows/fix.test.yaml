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
    bug/reproduce: { summary: src/add.sh subtracts., output: *test }
    fair-test: { output: { pass: true } }
    bug/fix: &fix { write: { src/add.sh: "echo $(($1 + $2))" } }
    review: { output: { pass: true } }

cases:
  - name: sees the test fail, fixes the bug, and keeps the test
    expect:
      verdict: achieved
      reason: gate "regression" passed, and failed on the base
      steps: { bug/fix: { prompt: { contains: src/add.sh subtracts. } } }
      changed: [src/add.sh, "test/sum [1].sh"]
      files: { "test/sum [1].sh": { contains: wrong sum } }

  - name: sends back a test that is broken, and adds the next to an existing file
    script:
      steps:
        bug/reproduce:
          - output: { <<: *test, code: "exit 2" }
          - output: { <<: *test, file: test/zero.sh }
    expect:
      steps: { bug/reproduce: { attempts: 2, prompt: { contains: fail for another reason } } }
      files:
        test/zero.sh: |
          test "$(sh src/add.sh 1 0)" = 1
          test "$(sh src/add.sh 2 2)" = 4 || { echo 'wrong sum'; exit 1; }

  - name: fixes nothing when no test shows the bug
    script: { steps: { bug/reproduce: { output: { <<: *test, code: "true" } } } }
    expect: { status: failed, steps: { bug/reproduce: deadlettered, bug/fix: blocked }, changed: [] }

  - name: lands neither the test nor a fix that only copies it into a comment
    script:
      steps:
        bug/reproduce: { output: { <<: *test, file: test/zero.sh } }
        bug/fix:
          { append: { test/zero.sh: "\n# test \"$(sh src/add.sh 2 2)\" = 4 || { echo 'wrong sum'; exit 1; }\n" } }
    expect: { status: failed, steps: { bug/fix: { status: deadlettered, error: fixes-it } }, changed: [] }

  - name: has a test that nothing can pass corrected by its author
    script:
      steps:
        bug/reproduce: [{ output: { <<: *test, code: "echo wrong sum; exit 1" } }, { output: *test }]
        bug/fix: [{ fail: It always fails. }, { fail: It always fails. }, *fix]
    expect:
      verdict: achieved
      steps: { bug/reproduce: { prompt: { contains: [It always fails., echo wrong sum; exit 1] } } }
      files: { "test/sum [1].sh": { contains: add.sh 2 2 } }

  - name: is not achieved by an edit to the tests that keeps the new one from running
    files: { test/fixtures/unused.txt: x }
    script:
      steps:
        bug/fix: { delete: [test/fixtures], write: { test/a.sh: 'for file in test/sum*; do : > "$file"; done' } }
        repair-*: Done.
    expect: { verdict: not-achieved, reason: test-kept }

  - name: lets the fix change an old test that expected the bug
    files: { test/zero.sh: "test $(sh src/add.sh 1 1) = 0" }
    script:
      {
        steps:
          { bug/fix: { write: { src/add.sh: "echo $(($1 + $2))", test/zero.sh: "test $(sh src/add.sh 1 1) = 2" } } },
      }
    expect: { verdict: achieved }

  - name: lets a repair add a test after it
    script:
      steps:
        review: [{ output: { pass: false, findings: Test zero too. } }, { output: { pass: true } }]
        repair-*: { append: { "test/sum [1].sh": "test $(sh src/add.sh 0 0) = 0\n" } }
    expect: { verdict: achieved, steps: { repair-1: done, repair-2: null } }

  - name: is not achieved when a repair takes the test away
    script:
      steps:
        review: [{ output: { pass: false, findings: Tidy up. } }, { output: { pass: true } }]
        repair-*: { write: { "test/sum [1].sh": "true # {{id}}" } }
    expect: { verdict: not-achieved, reason: test-kept }
