- id: tenvert-validate
  name: tenvert validate
  description: Check tensor and request files. Needs tenvert on the PATH.
  entry: tenvert validate
  language: system
  files: '(?i)\.(json|jsonl|ndjson|pb|binpb|txtpb|pbtxt|textproto|npy|npz|safetensors)$'
  exclude: '(^|/)(saved_model\.pb(txt)?|config\.pbtxt|configs/[^/]*\.pbtxt)$'
  require_serial: true
- id: tenvert-check
  name: tenvert check
  description: Run the checks of tenvert.yaml. Needs tenvert on the PATH.
  entry: tenvert check
  language: system
  pass_filenames: false
  always_run: true
