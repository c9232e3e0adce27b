name: audit-full
description: Records each file's SHA-256, times and type in audit.json.
hooks:
  - { name: checksum, args: { algo: sha256 } }
  - enrich
  - audit
---
name: list-only
description: Prints the URLs, and fetches nothing.
hooks: [list, dryrun]
