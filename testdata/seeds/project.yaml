checks:
  - files: ["*.json", "**/short.*"]
    signature: model
    server: tf-serving
    finite: true
    range: ["ids:0..9"]
    shape: [2, 3]
    header: false
    ignore: [lossy]
    fails-with: shape-mismatch
  - {signature: new, against: old}
  - model-repository: models
