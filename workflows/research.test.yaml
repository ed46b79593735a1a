# yaml-language-server: $schema=../schemas/test.schema.json
fixture: { cache.go: "package cache\n", read me.md: "Caches.\n" }
inputs: { goal: How does the cache expire? }
script:
  steps:
    angles: { output: { angles: [{ id: code, question: Read the code. }, { id: docs, question: Read the docs. }] } }
    explore/*: { output: { report: "Seen in the {{name}}." } }
    synthesis: { output: { answer: It never does., sources: [cache.go, read me.md] } }

cases:
  - name: answers from every report, and sends back a source that was made up
    script:
      steps:
        synthesis:
          - output: { answer: After an hour., sources: [cache.go, expiry.go] }
          - output: { answer: It never does., sources: [cache.go, read me.md] }
    expect:
      steps:
        synthesis: { attempts: 2, prompt: { contains: [Seen in the code., Seen in the docs., no file "expiry.go"] } }
      outputs: { answer: It never does. }
      changed: []

  - name: gives no answer when an explorer fails
    script: { steps: { explore/docs: { fail: { kind: auth } } } }
    expect: { status: failed, steps: { explore/docs: deadlettered, synthesis: blocked } }
