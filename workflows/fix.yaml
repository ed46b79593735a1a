# yaml-language-server: $schema=../schemas/workflow.schema.json
name: fix
description: Writes a test that fails because of a bug, then fixes the bug so that the same test passes.
team: ../teams/default.yaml

inputs:
  goal:
    type: string
    required: true
    description: The bug, with what happens and what should happen
  test:
    type: string
    detect: test
    description: The command that checks the project
  format:
    type: string
    detect: format
    description: The command that formats a step's files, or nothing for none
  allow:
    type: list
    default: []
    description: Guarded files that may be edited, such as a script that the check runs

goal: "Fix this bug: ${{ inputs.goal }}"
protect: [.github/**]
# The regression test has to stay word for word, so only the step that comes before it lands may have a formatter.
format: false

# The test is the output of `reproduce`, and reaches the branch only after the fix. So no red commit lands, and
# no later agent can bend the test: each gate that needs it adds it, word for word, to the commit that it judges.
x-scripts: &scripts # What may follow the test in its file. Until crew has added it, a copy with text after it could be in a comment.
  AFTER_TEST: ""
  HAS_TEST: |
    case $(echo; tr -d '\r' < "./$TEST_FILE") in *"$(printf '\n%s' "$TEST_CODE" | tr -d '\r')"$AFTER_TEST) exit 0 ;; esac
    exit 1
  ADD_TEST: |
    case /$TEST_FILE/ in
      //* | */../* | */./* | */.git/*) echo "$TEST_FILE is not a plain path from the repository's root."; exit 1 ;;
    esac
    if git check-ignore -q "./$TEST_FILE"; then echo "git ignores $TEST_FILE, so it could not be committed."; exit 1; fi
    if [ -f "./$TEST_FILE" ]; then
      sh -c "$HAS_TEST" && exit 0
      echo >> "./$TEST_FILE"
    fi
    mkdir -p "$(dirname "./$TEST_FILE")" && printf %s "$TEST_CODE" >> "./$TEST_FILE" || exit 1
    [ -z "$(tail -c 1 "./$TEST_FILE")" ] || echo >> "./$TEST_FILE"
    echo "Added the regression test to $TEST_FILE. It has to pass as it was written."
  # What a gate leaves in a tracked file would be reported, or would join the step that it judges.
  TAKE_BACK: git restore -- ":(literal)$TEST_FILE" 2> /dev/null || true
x-proposed: &proposed
  <<: *scripts
  TEST_FILE: ${{ steps.reproduce.output.file }}
  TEST_CODE: ${{ steps.reproduce.output.code }}
  TEST_FAILURE: ${{ steps.reproduce.output.failure }}
x-accepted: &accepted
  <<: *scripts
  AFTER_TEST: "*"
  TEST_FILE: ${{ steps.bug.output.test.file }}
  TEST_CODE: ${{ steps.bug.output.test.code }}
  TEST_FAILURE: ${{ steps.bug.output.test.failure }}

gates:
  test:
    run: eval ${{ inputs.test }}
    baseline: true
  fails-first:
    description: crew adds the test to its file, and the checks must then fail with the words that were given for it.
    env: *proposed
    # A failed test is what this gate wants to see, so only its exit code counts.
    report: false
    run: |
      trap 'sh -c "$TAKE_BACK"' EXIT
      sh -c "$ADD_TEST" || exit 1
      # The shell does not stop at failures on the left of || or &&, so the status is read afterwards.
      set +e
      log=$(set -e; eval ${{ inputs.test }} 2>&1)
      code=$?
      printf '%s\n' "$log"
      case $code:$log in
        0:*) echo "error: the checks pass with this test. It does not show the bug, or they do not run its file." ;;
        12[67]:*) exit $code ;;
        *"$TEST_FAILURE"*) exit 0 ;;
        *) echo "error: the checks fail for another reason. Their output does not say: $TEST_FAILURE" ;;
      esac
      exit 1
  fair-test:
    role: reviewer
    prompt: |
      Nothing has been fixed yet. The test below is to be added to the end of ${{ steps.reproduce.output.file }},
      and it fails today, as the log of the gate "fails-first" shows. Whoever makes the fix cannot edit it, so judge it now.
      Pass it only if it fails because of the bug in the goal, asserts the behaviour that the goal asks for, and would
      pass after any proper fix.

      ${{ steps.reproduce.output.code }}
  fixes-it:
    description: crew adds the regression test to its file, and the project's checks must then pass.
    env: *proposed
    run: &with-test |
      trap 'sh -c "$TAKE_BACK"' EXIT
      sh -c "$ADD_TEST"
      (eval ${{ inputs.test }})
  regression:
    env: *accepted
    run: *with-test
  # An edit to the tests around it could keep the regression test from running. So if an agent made one, the fix must
  # pass without that edit or, where an old test had to change, the edited tests must still show the bug without the fix.
  test-kept:
    report: false
    env:
      <<: *accepted
      BASE: ${{ run.base }}
      RUN: ${{ run.id }}
      TESTS: test/** tests/** *.tests/** __tests__/** spec/** e2e/** t/** test.* tests.* *[._-]test.* *[._-]spec.* test_*.py conftest.py
    run: |
      if ! sh -c "$HAS_TEST"; then
        printf 'error: %s must hold the regression test as it was written:\n%s\n' "$TEST_FILE" "$TEST_CODE"
        exit 1
      fi
      set -f +e +o pipefail
      check() (set +f -eo pipefail; eval ${{ inputs.test }})
      tests=$(printf ':(glob,icase)**/%s ' $TESTS) others=$(printf ':(glob,icase,exclude)**/%s ' $TESTS)
      git log --format='/%(trailers:key=Crew-Step,valueonly,separator=/)' --grep="^Crew-Run: $RUN" "$BASE..HEAD" -- $tests |
        grep -qv '/add-test$' || exit 0
      # `crew merge` may run this on top of your own commits, whose files stay as they are.
      restore() {
        commit=$1 && shift
        git log -z --format= --name-only --no-renames --grep="^Crew-Run: $RUN" "$BASE..HEAD" -- "$@" |
          xargs -0 -r git --literal-pathspecs diff -z --name-only --no-renames "$BASE" HEAD -- |
          git --literal-pathspecs restore -SW --source="$commit" --pathspec-from-file=- --pathspec-file-nul
      }
      restore "$BASE" $tests
      sh -c "$ADD_TEST" && check > /dev/null 2>&1
      [ $? != 0 ] || exit 0
      # Some caches tell a changed file by its size and the second.
      sleep 1
      restore HEAD $tests
      restore "$BASE" . $others 2> /dev/null
      sh -c "$ADD_TEST"
      log=$(check 2>&1)
      [ $? = 0 ] || case $log in *"$TEST_FAILURE"*) exit 0 ;; esac
      echo "error: the checks pass only because tests were edited, and the edited tests no longer show the bug (\"$TEST_FAILURE\"). Undo those edits, and fix the bug."
      exit 1
  review:
    role: reviewer
    prompt: |
      Does this change remove the cause of the bug? Its regression test failed before it and passes now, and must
      stay as it is. Fail the change if it only hides the symptom, special-cases the test's input, leaves the same
      fault on another path, breaks a caller, loosens an existing test, or changes things that the fix does not need.
      Otherwise pass it. Your findings go to the agent that makes the repair, so list every fault at once.

landing: { gates: [test] }

steps:
  - id: bug
    loop: { until: steps.bug.output.fixed, max: 2 }
    outputs:
      fixed: ${{ steps.fix.status == 'done' }}
      test: ${{ steps.reproduce.output }}
      cause: ${{ steps.reproduce.summary }}
      fix: ${{ steps.fix.summary }}
    steps:
      - id: reproduce
        role: explorer
        prompt: |
          Find the cause of the bug, and write one test that fails because of it. Do not fix it.

          You edit nothing: crew adds your `code` to the end of `file`, or makes the file if it is new, and then runs:
          ${{ inputs.test }}

          - Choose a file that this command runs and that holds tests, not a script that only starts them.
          - The code must be valid where it lands, in the style and formatting of the tests beside it. If it needs
            imports that an existing file lacks, use a new file.
          - Assert the right behaviour through code that exists today, so that the test fails on its assertion and
            passes after any proper fix.

          In your summary, give the cause with its file and line, for the engineer who makes the fix.

          ${{ previous && format('No fix could pass the last test, which is below with what went wrong. Correct it if it is at fault, and look again for the cause. {0}', toJSON(previous.output)) || '' }}
        output:
          type: object
          required: [file, code, failure]
          additionalProperties: false
          properties:
            file: { type: string, minLength: 1, description: "The test's file, from the repository's root." }
            code: { type: string, minLength: 1, description: The text to add to that file. }
            failure:
              type: string
              minLength: 3
              description: A few words that the command prints when this test fails, best its assertion's message.
        gates: [fails-first, fair-test]

      - id: fix
        role: builder
        dependsOn: [reproduce]
        prompt: |
          Fix the bug at its cause, with the smallest change that is right for every input, and look for the same
          mistake nearby. Add to a changelog only if the project's notes or its history show that a fix does so.

          This test fails today and must pass afterwards. Do not add it: crew puts it at the end of
          ${{ steps.reproduce.output.file }}. If the test itself is wrong, do not work around it: fail and say why, and
          its author gets to correct it.

          ${{ steps.reproduce.output.code }}
        writes: ["**", "${{ inputs.allow }}"]
        format: eval ${{ inputs.format }}
        gates: [fixes-it]
        retry: { attempts: 2 }
        # The loop is the judge: it goes round again, or fails.
        optional: true

  - id: add-test
    dependsOn: [bug]
    env: { <<: *accepted, AFTER_TEST: "" }
    # The subject follows that of the fix, so that a hook which takes the one takes the other.
    run: |
      sh -c "$ADD_TEST" >&2
      fix=$(git log -1 --no-show-signature --format=%s) typed='^fix(\([^)]*\))?!?: ' ticket='^\[?[A-Z]+-[0-9]+]?:? '
      lead=Add
      if [[ $fix =~ $typed ]]; then lead="test${BASH_REMATCH[1]}: add"; fi
      if [[ $fix =~ $ticket ]]; then lead="${BASH_REMATCH[0]}Add"; fi
      printf '%s a regression test to %s\n' "$lead" "$TEST_FILE"
    writes: ["${{ steps.bug.output.test.file }}", "${{ inputs.allow }}"]
    message: ${{ steps.add-test.output }}

closeout:
  gates: [test, test-kept, review]
  acceptance: [regression]
  repair: { role: builder, rounds: 2 }

outputs:
  cause: ${{ steps.bug.output.cause }}
  testFile: ${{ steps.bug.output.test.file }}
