# For the pre-commit framework, which sets unstaged edits aside. asis must be on PATH.
- id: asis-check
  name: asis check
  description: Stops a commit that changes locked behaviour
  entry: asis check --changed HEAD
  language: system
  pass_filenames: false
  always_run: true
