# pre-commit passes no deleted names, and its `image` tag misses .npy, .nii.gz and links.
# So the hooks always run, and ask git themselves. The names only tell --files from --all-files.
- id: masklint
  name: masklint
  description: Stop faulty segmentation masks, and images or masks that lack a partner.
  entry: masklint check --staged --pre-commit
  language: python
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  types: []
  types_or: [file, symlink]
  require_serial: true
  always_run: true
  verbose: true  # or a warning would be hidden
  minimum_pre_commit_version: 3.2.0

- id: masklint-fix
  name: masklint fix
  description: Apply the safe fixes to staged masks, keeping their paths and the set's encoding.
  entry: masklint fix --staged --pre-commit
  language: python
  stages: [pre-commit, manual]
  types: []
  types_or: [file, symlink]
  require_serial: true
  always_run: true
  minimum_pre_commit_version: 3.2.0
