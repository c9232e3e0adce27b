name: thredds
description: The datasets of any THREDDS server, whole or cut to the region.
crs: Each file states its own
vertical_datum: None is assumed
checked_against: >-
  Recorded catalogues of NCEI and of NASA's Hyrax (Unidata/siphon, tests/fixtures/ncei_embedded_metadata and
  nasa_hyrax_dataset). Requests that cut rest on the source of Fetchez 0.13.5 and of other clients
probe:
  args:
    url: https://www.ngdc.noaa.gov/thredds/catalog/regional/catalog.xml
    pattern: miami_13_navd88_2015.nc
    recursive: false
arguments:
  url: { description: "A catalogue, or the address of one dataset at the service NCSS or WCS." }
  catalog_url: { description: Another name for `url`., implies: { url: "{catalog_url}" }, excludes: [url] }
  service:
    description: "`HTTPServer` for whole files, or `NCSS` or `WCS` for the part in the region."
    default: HTTPServer
    choices: [HTTPServer, NetcdfSubset, WCS]
    synonyms: { HTTP: HTTPServer, NCSS: NetcdfSubset, NCSSGrid: NetcdfSubset }
  parameters: { description: "Parameters for NCSS or WCS, such as `var` or `coverage`.", mapping: true }
  pattern:
    description: Only datasets whose names fit one of these patterns, or hold one of these texts.
    list: true
    separators: ","
  dataset: { description: Only datasets whose name or ID holds this. }
  recursive:
    { description: Reads the catalogues that this one refers to., default: true, choices: [true, false] }
  max_depth: { description: How many references deep to go., default: 5, least: 0 }
  max_catalogs: { description: A search of more catalogues than this fails., default: 200, least: 1 }
  limit: { description: "Stops after this many files. Default: no limit.", least: 1 }
  spatial:
    description: "`known` leaves out datasets known to miss the region, `strict` also those with no bounds, `none` none."
    default: known
    choices: [known, strict, none]
  iso_fallback:
    { description: Asks the ISO service for bounds that the catalogue lacks., choices: [true, false] }
  allow_cross_origin: { description: Follows references to other servers., choices: [true, false] }
  metadata: { description: The `metadata` of each entry., mapping: true }
sources:
  - &catalogue
    when: { recursive: true }
    thredds: &search
      url: "{url}"
      service: "{service}"
      parameters: "{parameters}"
      matching: "{pattern|glob}"
      identified: "{dataset|glob}"
      depth: "{max_depth}"
      max_pages: "{max_catalogs}"
      other_servers: "{allow_cross_origin}"
      iso: "{iso_fallback}"
      spatial: "{spatial}"
    limit: "{limit}"
    entries:
      - url: "{item.url}"
        name: "{item.file}"
        fields:
          data_type: "{item.file|type}"
          remote_size: "{item.size}"
          thredds_id: "{item.id}"
          metadata: "{metadata}"
  - <<: *catalogue
    when: { recursive: false }
    thredds: { <<: *search, depth: 0 }
---
name: ncei_thredds
description: NOAA's coastal elevation models, from NCEI's THREDDS server.
crs: Longitude and latitude, as each file states
vertical_datum: The one in the file's name, such as NAVD88 or MHW
checked_against: >-
  A recorded list of coverages (for regional/miami_13_navd88_2015.nc), a recorded catalogue of another NCEI server
  (Unidata/siphon, tests/fixtures/ncei_embedded_metadata), and the source of Fetchez 0.13.5
probe: { region: -80.2/-80.19/25.76/25.77, args: { dataset: miami, want_wcs: true } }
arguments:
  catalog:
    description: "`regional`, `tiles`, `global` or `pmel`."
    default: regional
    choices: [regional, tiles, global, pmel]
  catalog_url: { description: The address of another catalogue., excludes: [catalog] }
  dataset: { description: Only datasets whose names hold this. }
  want_wcs:
    description: Fetches only the part in the region, as a GeoTIFF.
    default: false
    choices: { true: WCS, false: HTTPServer }
sources:
  - &catalogue
    when: { catalog_url|given: false }
    thredds: &search
      url: https://www.ngdc.noaa.gov/thredds/catalog/{catalog}/catalog.xml
      service: "{want_wcs}"
      matching: "{dataset|glob}"
      depth: 5
      iso: true
      spatial: strict
    date: "{item.name|year}"
    entries:
      - url: "{item.url}"
        name: "{item.file}"
        fields:
          data_type: raster
          default_vert_srs: "{item.name|datum}"
          remote_size: "{item.size}"
          metadata: { title: "{item.name}", agency: NOAA NCEI }
  - <<: *catalogue
    when: { catalog_url|given: true }
    thredds: { <<: *search, url: "{catalog_url}" }
