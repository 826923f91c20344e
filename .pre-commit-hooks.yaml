# pre-commit passes no deleted names, and its `image` tag misses .npy, .nii.gz and links.
# So the hooks always run, and ask git themselves.
- id: masklint
  name: masklint
  description: Stop faulty segmentation masks, and images or masks that lack a partner.
  entry: masklint check --staged
  language: python
  pass_filenames: false
  always_run: true

- id: masklint-fix
  name: masklint fix
  description: Apply the safe fixes to staged masks, keeping their paths and the set's encoding.
  entry: masklint fix --staged
  language: python
  pass_filenames: false
  always_run: true
