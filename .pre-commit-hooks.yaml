- id: tenvert-validate
  name: tenvert validate
  description: Check tensor and request files. Needs tenvert on the PATH.
  entry: tenvert validate
  language: system
  files: '(?i)\.(json|jsonl|ndjson|pb|binpb|txtpb|pbtxt|textproto|npy|npz|safetensors)$'
  exclude: '(^|/)(saved_model\.pb(txt)?|config\.pbtxt)$'
  require_serial: true
