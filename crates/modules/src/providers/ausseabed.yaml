name: ausseabed
description: Australia's seabed surveys and compilations, mostly zipped GeoTIFFs. An archive may hold shaded relief too.
crs: Each file states its own
vertical_datum: Varies by survey, so none is assumed. Most are on mean sea level, EGM2008 or LAT
checked_against: The source of Fetchez 0.13.5 and of two independent clients of the register. No recorded reply
probe: { region: 144.5/145/-38.6/-38.2 }
needs_region: true
arguments:
  source:
    description: "`survey`, `compilation` or `all`."
    default: survey
    choices: [survey, compilation, all]
  product:
    description: "The type of product, such as `backscatter`, or `all`."
    default: bathymetry
    synonyms: { all: "*" }
  survey: { description: Only surveys whose name or number holds this. }
  bathy_type: { description: "Only this kind of sounding, such as `multibeam`." }
  published_only:
    description: Leaves out what is not yet published.
    default: true
    choices: { true: published, false: "*" }
  index_url:
    description: The register's Web Feature Service.
    default: https://warehouse.ausseabed.gov.au/geoserver/ows
  page_size: { description: How many records to ask for at once., least: 1, redundant: true }
  timeout: { description: Accepted as in Fetchez. The run's own limits apply., redundant: true }
sources:
  - &surveys
    when: { source: [survey, all] }
    wfs:
      url: "{index_url}"
      layer: ausseabed:MARINEDATAREGISTER_ACQUISITIONS_INDEX
      page_size: "{page_size}"
      query: { sortBy: NAME A }
    like:
      item.PRODUCT_STATUS: "{published_only}"
      item.EMBARGO: ["", "no", "false", "0"]
      item.PRODUCT_TYPE: "{product}"
      item.NAME, item.SUBMITTED_NAME, item.SURVEYID, item.GAID, item.NEWGAID: "{survey|glob}"
      item.BATHY_TYPES: "{bathy_type|glob}"
    date: "{item.END_DATE or item.START_DATE}"
    entries:
      - &file
        like: { item.DATA_URL: &files ["http*.zip", "http*.tif", "http*.tiff", "http*.nc", "http*.zip[?]*"] }
        unlike: { item.DATA_URL: &closed "*//seabed-producthouse-open.*" }
        url: "{item.DATA_URL}"
        name: "{item.DATA_URL|name|stem}_{item.DATA_URL|hash}.{item.DATA_URL|name|extension}"
        fields:
          data_type: raster
          metadata:
            title: "{item.NAME}"
            agency: AusSeabed
            survey_id: "{item.SURVEYID}"
            metadata_url: "{item.META_URL}"
            license: "{item.LEGAL_CONSTRAINTS}"
      # That bucket refuses the public, and its files are published here.
      - <<: *file
        like: { item.DATA_URL: *closed }
        unlike: {}
        url: https://files.ausseabed.gov.au/survey/{item.DATA_URL|name}
      # A link to a portal or a DOI counts as no URL, for the warning.
      - unlike: { item.DATA_URL: *files }
        url: ""
  - <<: *surveys
    when: { source: [compilation, all] }
    wfs:
      url: "{index_url}"
      layer: ausseabed:MARINEDATAREGISTER_COMPILATIONS_INDEX
      page_size: "{page_size}"
