# Annotates the mistakes in workflows/ and teams/ on a pull request. It needs no agent and no secret.
name: Lint crew workflows

on:
  pull_request:

permissions:
  contents: read

jobs:
  lint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # Name the repository that holds your copy of crew, and a commit of it.
      - uses: YOUR-ORG/crew@COMMIT
        with:
          command: lint
          strict: true
