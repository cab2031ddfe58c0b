%YAML 1.1
---
instances:
  - &row {x: [0.5, .inf, -1.0e+3, 0x1f], "on": true, note: 'it''s'}
  - <<: *row
    note: !!str |
      two lines
      of text
  - *row
parameters: {data: !!binary aGk=, none: ~, day: 2024-01-01}
