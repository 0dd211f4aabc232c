- id: stoker-review
  name: Review the staged change with Stoker
  entry: stoker review --staged --fail-on error
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
