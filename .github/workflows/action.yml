# Runs this repository's own action on an example. actionlint reaches action.yml through it.
name: Action
on: pull_request
permissions:
  contents: read
jobs:
  example:
    runs-on: ubuntu-latest
    steps:
    - uses: actions/checkout@v5
    - id: capiflags
      uses: ./
      with:
        path: examples/vsphere
        args: --strict
        upload-sarif: 'false'
    - run: test -s "$SARIF"
      env:
        SARIF: ${{ steps.capiflags.outputs.sarif-file }}
