name: http_index
description: The files in any web folder, or that any web page links to.
crs: Each file states its own
vertical_datum: None is assumed
checked_against: Real Fetchez 0.13.5, on the same stand-in for Apache's listings
arguments:
  url: { description: The folder or the page., required: true }
  pattern:
    description: Patterns for the names, or the whole URLs, of the files to take.
    list: true
    separators: ","
    # prettier-ignore
    default: ["*.zip", "*.tar", "*.gz", "*.tif", "*.tiff", "*.nc", "*.laz", "*.las", "*.gpkg", "*.csv", "*.xyz", "*.txt"]
  exclude: { description: Patterns for the files and pages to leave out., list: true, separators: "," }
  recursive: { description: Follows links to other pages., default: false, choices: [true, false] }
  follow_pattern:
    { description: "Patterns for the pages to follow. Default: subfolders.", list: true, separators: "," }
  max_depth: { description: How many links deep to go., default: 1, least: 0 }
  max_pages: { description: A search of more pages than this fails., default: 200, least: 1 }
  max_assets: { description: "Stops after this many files. Default: no limit.", least: 1 }
  footprint:
    description: >
      Where each file lies, by `method`: `static` with `bounds`; `filename` with a `regex`; or `fgdc`, from the metadata
      at `url_template`.
    mapping: true
  filter_region:
    description: Leaves out the files whose footprints miss the region.
    default: true
    choices: [true, false]
  metadata: { description: The `metadata` of each entry., mapping: true }
  index: &afresh { description: Accepted as in Fetchez. Pages are read on every run., redundant: true }
  index_name: *afresh
  update: *afresh
  index_path: { unsupported: no index is kept; pages are read on every run }
sources:
  - &folder
    when: { recursive: true, filter_region: true }
    crawl: &crawl
      url: "{url}"
      matching: "{pattern}"
      except: "{exclude}"
      follow: "{follow_pattern}"
      depth: "{max_depth}"
      max_pages: "{max_pages}"
      footprint: "{footprint}"
    limit: "{max_assets}"
    entries:
      - url: "{item.url}"
        fields: { metadata: "{metadata}" }
  - <<: *folder
    when: { recursive: false, filter_region: true }
    crawl: { <<: *crawl, depth: 0 }
  - <<: *folder
    when: { recursive: true, filter_region: false }
    crawl: { <<: *crawl, footprint: null }
  - <<: *folder
    when: { recursive: false, filter_region: false }
    crawl: { <<: *crawl, depth: 0, footprint: null }
