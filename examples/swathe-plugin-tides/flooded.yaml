name: flooded
description: Writes the points below 115 m, with their depths.
hooks:
  - skip-small
  - { name: underwater, args: { level: 115 } }
  - { name: write, args: { output: flooded.csv, columns: [x, y, depth] } }
