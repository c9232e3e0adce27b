name: emodnet
description: EMODnet's bathymetry of Europe's seas at 1/16 arc-minute, cut to the region.
crs: EPSG:4326
vertical_datum: Lowest astronomical tide
checked_against: >-
  The requests of several independent clients, and the extent and size limit that they report. No recorded reply. ERDDAP
  and the layers other than `mean` rest only on the source of Fetchez 0.13.5
probe: { region: 3.9/4/53.4/53.5 }
needs_region: true
arguments:
  layer:
    description: "`mean` for heights. `std`, `source` and `quality` describe them, and stream hooks refuse those."
    default: mean
    choices:
      mean: { name: mean, variable: elevation, type: raster, datum: LAT }
      std: { name: stdev, variable: standard_deviation, type: emodnet_std }
      source: { name: source, variable: source_id, type: emodnet_source }
      quality: { name: qa, variable: quality_index, type: emodnet_quality }
    synonyms: { depth: mean, error: std, id: source }
  resolution:
    {
      description: "A cell's side in degrees. Default: the model's own cells.",
      least: 0.0001,
      excludes: [want_erddap],
    }
  want_erddap: { description: Fetches the release of 2020 from ERDDAP., choices: [true, false] }
  erddap_format: { description: "Only `nc`.", choices: [nc] }
sources:
  - &pieces
    when: { resolution|given: false }
    unless: { want_erddap: true }
    covers: [-70.5, 43, 11, 90]
    # The service refuses four degrees at once.
    wcs:
      &coverage { url: "https://ows.emodnet-bathymetry.eu/wcs", coverage: "emodnet__{layer.name}", piece: 2 }
    entries:
      - url: "{item.url}"
        name: emodnet_{layer.name}_w{item.west}_s{item.south}_{item.url|hash}.tif
        fields: &fields
          data_type: "{layer.type}"
          default_vert_srs: "{layer.datum}"
          metadata: { title: "EMODnet DTM {layer.name}", agency: EMODnet }
  - <<: *pieces
    when: { resolution|given: true }
    wcs: { <<: *coverage, coverage: "emodnet:{layer.name}", resolution: "{resolution}" }
  - when: { want_erddap: true }
    covers: [-36, 43, 15, 90]
    entries:
      - url: https://erddap.emodnet.eu/erddap/griddap/dtm_2020_v2_e0bf_e7e4_5b8f.nc?{layer.variable}%5B({south}):1:({north})%5D%5B({west}):1:({east})%5D
        name: emodnet_{layer.name}_w{west}_e{east}_s{south}_n{north}.nc
        fields: *fields
