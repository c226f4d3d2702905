- id: promptlint-new
  name: promptlint (new or worse)
  description: Fail only on what this commit adds or makes dearer.
  entry: promptlint . --since HEAD
  language: python
  pass_filenames: false
  always_run: true

- id: promptlint
  name: promptlint
  description: Check the token cost of every prompt and tool in the repository.
  entry: promptlint .
  language: python
  pass_filenames: false
  always_run: true

- id: promptlint-staged
  name: promptlint (staged files)
  description: Report on the staged files only, still following their imports across the repository.
  entry: promptlint check --force-exclude
  language: python
  types: [text]
  require_serial: true

- id: promptlint-fix
  name: promptlint (fix)
  description: Apply the safe fixes to the staged files, and report on what is left.
  entry: promptlint check --fix --force-exclude
  language: python
  types: [text]
  require_serial: true
