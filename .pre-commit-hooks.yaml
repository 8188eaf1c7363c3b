# For the pre-commit framework, which sets unstaged edits aside. asis is Composer's, or on PATH.
- id: asis-check
  name: asis check
  description: Stops a commit that changes locked behaviour
  entry: integrations/pre-commit
  language: script
  pass_filenames: false
  always_run: true
