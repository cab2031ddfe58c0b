# Every key that release 0.2.0 read. A check with fails-with shows that its other keys take effect.
checks:
  - files: [requests/**/*.pb]
    signature: signature.json
    server: triton
    finite: true
    range: ["x:0..1"]
    strict: true
  - files: [broken/]
    signature: saved-model-signature.json
    signature-name: photos
    fails-with: dtype-mismatch
  - files: [broken/]
    expect: ["float32[-1,4]"]
    fails-with: shape-mismatch
  - files: [broken/]
    expect: ["float32[-1,4]"]
    ignore: [shape-mismatch]
  - files: [broken/]
    range: ["0..9"]
    fails-with: out-of-bounds
  - files: [broken/]
    max-size: 10
    fails-with: too-large
  - files: [requests/table.csv]
    header: "yes"
    expect: ["1:int64[1]", "2:int64[1]"]
  - files: [requests/pixels.raw]
    from: raw
    dtype: uint8
    shape: 2,2
    expect: ["uint8[2,2]"]
  - files: [requests/]
    include: ["*.csv"]
    side: input
  - signature: triton/ranker
    against: signature.json
  - model-repository: triton/
