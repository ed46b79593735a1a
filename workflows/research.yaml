# yaml-language-server: $schema=../schemas/workflow.schema.json
name: research
description: Answers a question about the repository, with explorers side by side and one synthesis. Changes nothing.
team: ../teams/default.yaml

inputs:
  goal:
    type: string
    required: true
    description: The question to answer

goal: "Answer this question about the repository: ${{ inputs.goal }}"
workspace: { setup: false }

gates:
  sources-exist:
    env:
      SOURCES: ${{ join(steps.synthesis.output.sources, fromJSON('"\n"')) }}
    run: |
      printf '%s\n' "$SOURCES" | {
        code=0
        while IFS= read -r path; do
          git cat-file -e "HEAD:$path" 2> /dev/null && [ -n "$path" ] && continue
          printf 'error: the repository has no file "%s"\n' "$path"
          code=1
        done
        exit $code
      }

steps:
  - id: angles
    role: planner
    prompt: |
      Do not answer the question yet. Look at how the repository is laid out, then split the question into parts
      that explorers can look into at the same time, without covering the same ground. A narrow question needs one
      or two parts. For each, say what to find out and where to start.
    output:
      type: object
      required: [angles]
      additionalProperties: false
      properties:
        angles:
          type: array
          minItems: 1
          maxItems: 6
          items:
            type: object
            required: [id, question]
            additionalProperties: false
            properties:
              id: { type: string, pattern: "^[a-z0-9-]+$", description: Short and unlike the others. }
              question: { type: string }

  - id: explore
    role: explorer
    dependsOn: [angles]
    forEach: ${{ steps.angles.output.angles }}
    prompt: |
      Other explorers have the other parts of the question. This one is yours:

      ${{ item.question }}

      Report what you found, the evidence for it, and what is still unknown.
    output:
      type: object
      required: [report]
      additionalProperties: false
      properties:
        report: { type: string, minLength: 1, description: Your whole report. }

  - id: synthesis
    role: editor
    dependsOn: [explore]
    prompt: |
      Answer the question from the explorers' reports below. Give the answer first, then the evidence, and last what
      is uncertain or could not be found. If the question rests on a mistake, say so.

      ${{ join(steps.explore.output.*.report, fromJSON('"\n\n---\n\n"')) }}
    output:
      type: object
      required: [answer, sources]
      additionalProperties: false
      properties:
        answer: { type: string, minLength: 1, description: "Markdown, with files and lines." }
        sources:
          type: array
          minItems: 1
          items: { type: string }
          description: The files that the answer rests on, from the repository's root and without line numbers.
    gates: [sources-exist]

outputs:
  answer: ${{ steps.synthesis.output.answer }}
  sources: ${{ steps.synthesis.output.sources }}
