name: tnm
description: Products of the USGS's National Map, such as elevation models and point clouds.
crs: Each file states its own
vertical_datum: NAVD88, except mean sea level on Pacific and Caribbean islands
checked_against: The source of Fetchez 0.13.5. No recorded reply is among the tests
probe: { region: -124.06/-124.05/44.62/44.63 }
arguments:
  products:
    description: In place of `datasets`, those that have a short name. It gives each file a folder.
    list: true
    choices: &products [s1m, 1m, 1_9as, 1_3as, 1_as, 2_as, 5m]
    implies: { datasets: "{products}" }
    excludes: [datasets]
  datasets:
    description: >
      Numbers from 0 to 29, or short names: `1` or `1_as`, `2` or `1m`, `3` or `1_3as`, `4` or `1_9as`, `5` or `2_as`,
      `6` or `5m`, `8` for DEMs at their original resolution, `11` for point clouds, `29` or `s1m`.
    default: 1
    list: true
    choices:
      0: { name: National Boundary Dataset (NBD) }
      1: &1_as
        name: National Elevation Dataset (NED) 1 arc-second
        current: National Elevation Dataset (NED) 1 arc-second Current
        product: 1_as
        series: 1_as
        datum: usgs
      2: &1m { name: Digital Elevation Model (DEM) 1 meter, product: 1m, datum: usgs }
      3: &1_3as
        name: National Elevation Dataset (NED) 1/3 arc-second
        current: National Elevation Dataset (NED) 1/3 arc-second Current
        product: 1_3as
        series: 1_3as
        datum: usgs
      4: &1_9as { name: National Elevation Dataset (NED) 1/9 arc-second, product: 1_9as, datum: usgs }
      5: &2_as
        name: National Elevation Dataset (NED) Alaska 2 arc-second
        current: National Elevation Dataset (NED) Alaska 2 arc-second Current
        product: 2_as
        series: 2_as
        datum: usgs
      6: &5m { name: Alaska IFSAR 5 meter DEM, product: 5m, datum: usgs }
      7: { name: National Elevation Dataset (NED) 1/3 arc-second - Contours }
      8: { name: Original Product Resolution (OPR) Digital Elevation Model (DEM), datum: usgs }
      9: { name: Ifsar Digital Surface Model (DSM), datum: usgs }
      10: { name: Ifsar Orthorectified Radar Image (ORI) }
      11: { name: Lidar Point Cloud (LPC), datum: usgs }
      12: { name: Historical Topographic Maps }
      13: { name: National Hydrography Dataset Plus High Resolution (NHDPlus HR) }
      14: { name: National Hydrography Dataset (NHD) Best Resolution }
      15: { name: National Watershed Boundary Dataset (WBD) }
      16: { name: Map Indices }
      17: { name: National Geographic Names Information System (GNIS) }
      18: { name: Small-scale Datasets - Boundaries }
      19: { name: Small-scale Datasets - Contours }
      20: { name: Small-scale Datasets - Hydrography }
      21: { name: Small-scale Datasets - Transportation }
      22: { name: National Structures Dataset (NSD) }
      23: { name: Combined Vector }
      24: { name: National Transportation Dataset (NTD) }
      25: { name: US Topo Current }
      26: { name: US Topo Historical }
      27: { name: Land Cover - Woodland }
      28: { name: 3D Hydrography Program (3DHP) }
      29: &s1m { name: Seamless 1-m DEM (S1M), product: s1m, series: s1m, datum: usgs }
      1m: *1m
      1_9as: *1_9as
      1_3as: *1_3as
      1_as: *1_as
      2_as: *2_as
      5m: *5m
      s1m: *s1m
  editions:
    description: >
      Of a tile that has been republished, the `current` edition, the `newest` within the dates given, or `all`.
      A date makes the default `newest`.
    default: current
    choices: { current: { catalogue: current, one: true }, newest: { one: true }, all: {} }
  max_year: { description: Only what is dated this year or earlier., implies: { editions: newest } }
  finest:
    description: Leaves out a 1 arc-second tile if the 1/3 arc-second tile that it was made from is found too.
    choices: { "true": true, "false": null }
  formats: { description: "File formats, such as `GeoTIFF` or `LAZ`.", list: true }
  extents: { description: "Tile sizes, such as `1 x 1 degree`.", list: true }
  q: { description: Words to search for. }
  date_start:
    description: The first day, as YYYY-MM-DD.
    implies: { date_end: "{today}", date_type: dateCreated, editions: newest }
  date_end:
    description: The last day.
    implies: { date_start: "1800-01-01", date_type: dateCreated, editions: newest }
  date_type:
    description: "Which date those are of: `dateCreated`, `lastUpdated` or `Publication`. Default: `dateCreated`."
  strict_datasets:
    description: Makes it an error, not a warning, if pages disagree on the total or repeat a product.
    default: true
    choices: [true, false]
sources:
  - &history
    unless: { editions.catalogue: current }
    each: datasets
    json: &search
      url: https://tnmaccess.nationalmap.gov/api/v1/products
      query: &query
        bbox: "{west},{south},{east},{north}"
        datasets: "{datasets.name}"
        prodFormats: "{formats}"
        prodExtents: "{extents}"
        q: "{q}"
        start: "{date_start}"
        end: "{date_end}"
        dateType: "{date_type}"
        max: 100
      items: items
      offset: offset
      total: total
      omitted: filteredOut
      page_size: 100
      errors: [error, errorMessage, errors]
      strict: "{strict_datasets}"
    date: "{item.publicationDate}"
    entries:
      - unless: { products: *products }
        url: "{item.downloadURL}"
        edition_of: &tile "{editions.one} {datasets.series} {item.downloadURL|name|undated}"
        group: &ground "{finest} {item.downloadURL|name|undated|ending}"
        fallback: &resampled ["USGS_1_*"]
        fields: &fields
          data_type: "{item.downloadURL|type}"
          default_vert_srs: "{datasets.datum}"
          format: "{item.format}"
          remote_size: "{item.sizeInBytes}"
          bounds:
            - "{item.boundingBox.minX}"
            - "{item.boundingBox.maxX}"
            - "{item.boundingBox.minY}"
            - "{item.boundingBox.maxY}"
          tnm_product: "{datasets.product}"
          tnm_dataset: "{datasets.name}"
          tnm_source_id: "{item.sourceId}"
          tnm_publication_date: "{item.publicationDate}"
          tnm_last_updated: "{item.lastUpdated}"
          tnm_meta_url: "{item.metaUrl}"
          tnm_vendor_meta_url: "{item.vendorMetaUrl}"
          metadata: { title: "{item.title}", agency: USGS }
      - when: { products: *products }
        url: "{item.downloadURL}"
        name: "{datasets.product}/{item.downloadURL|hash}/{item.downloadURL|name}"
        edition_of: *tile
        group: *ground
        fallback: *resampled
        fields: *fields
  - <<: *history
    unless: {}
    when: { editions.catalogue: current }
    json:
      <<: *search
      query: { <<: *query, datasets: "{datasets.current or datasets.name}" }
---
name: 3dep
aliases: [3dep_lidar]
description: The USGS's 3DEP point clouds, as LAZ, from the National Map.
probe: { region: -124.06/-124.05/44.62/44.63 }
extends: tnm
args: { datasets: 11, formats: LAZ }
---
name: ned
aliases: [3dep_dem]
description: The USGS's seamless elevation models, from the National Map.
probe: { region: -124.06/-124.05/44.62/44.63 }
arguments:
  res:
    description: "`1` or `1/3` arc-second, `finest` for the finer of those that each tile has, `13` for both, `1m`, or `all`."
    default: finest
    choices:
      finest: { datasets: [1, 3], finest: true }
      13: { datasets: [1, 3] }
      1: { datasets: 1 }
      1/3: { datasets: 3 }
      1m: { datasets: 2 }
      all: { datasets: [1, 2, 3] }
extends: tnm
args: { datasets: "{res.datasets}", finest: "{res.finest}" }
