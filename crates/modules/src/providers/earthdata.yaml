name: earthdata
description: The granules of any NASA collection, from the Common Metadata Repository. Most need an Earthdata Login.
crs: Each file states its own
vertical_datum: None is assumed
checked_against: >-
  A recorded reply of NASA's own client (nasa/python_cmr,
  tests/fixtures/vcr_cassettes/TestGranuleClass.test_revision_date.yaml), and CMR's documentation of paging
probe: { region: -105.1/-105/39.7/39.8, args: { short_name: NASADEM_HGT }, login: true }
arguments:
  short_name: { description: "The collection's short name, which may have wildcards.", default: ATL03 }
  version: { description: "The collection's version. Default: every one." }
  provider: { description: "The archive, such as `NSIDC_CPRD`." }
  time_start: { description: "The first day or instant, such as `2020-01-01` or `2020-01-01T12:00:00Z`." }
  time_end: { description: The last day or instant. }
  filename_filter: { description: Only granules whose names hold one of these., list: true, separators: "," }
  strict_search:
    description: False makes it a warning if the catalogue changes during a search. A failed request is always an error.
    choices: [true, false]
  subset: &harmony { unsupported: "Swathe does not use Harmony, and fetches whole granules" }
  subset_job_id: *harmony
  harmony_ping: *harmony
sources:
  - cmr:
      short_name: "{short_name}"
      version: "{version}"
      start: "{time_start}"
      end: "{time_end}"
      containing: "{filename_filter}"
      strict: "{strict_search}"
      query: { provider: "{provider}" }
    date: "{item.start}"
    entries:
      - url: "{item.url}"
        fields:
          remote_size: "{item.size}"
          start_time: "{item.start}"
          end_time: "{item.end}"
          metadata:
            {
              title: "{item.granule}",
              agency: NASA,
              collection: "{item.short_name}",
              version: "{item.version}",
            }
---
name: icesat2
description: ICESat-2's granules, from NASA. They need an Earthdata Login.
crs: Longitude and latitude on WGS 84
vertical_datum: The one that the reader states for the product
probe: { region: -105.1/-105/39.7/39.8, args: { time_start: 2020-01-01, time_end: 2020-12-31 }, login: true }
arguments:
  short_name:
    description: "The product, such as `ATL03`, `ATL08` or `ATL24`. Its `version` is 007 by default, and 002 for ATL24."
    default: ATL03
    choices:
      ATL03: { name: ATL03, version: "007" }
      ATL06: { name: ATL06, version: "007" }
      ATL07: { name: ATL07, version: "007" }
      ATL08: { name: ATL08, version: "007" }
      ATL10: { name: ATL10, version: "007" }
      ATL12: { name: ATL12, version: "007" }
      ATL13: { name: ATL13, version: "007" }
      ATL24: { name: ATL24, version: "002" }
extends: earthdata
args: { short_name: "{short_name.name}", version: "{short_name.version}" }
