name: chs
description: The Canadian Hydrographic Service's NONNA bathymetry, cut to the region.
crs: EPSG:4326, to which the service resamples
vertical_datum: Each chart's own low water
checked_against: The source of Fetchez 0.13.5, and an independent client that sends the same request. No recorded reply
probe: { region: -125.4/-125.35/48.85/48.9 }
needs_region: true
arguments:
  resolution: { description: "`100` or `10` metres.", default: 100, choices: [100, 10] }
sources:
  - &coarse
    when: { resolution: 100 }
    wcs: &coverage
      url: https://nonna-geoserver.data.chs-shc.ca/geoserver/wcs
      coverage: nonna__NONNA {resolution} Coverage
      piece: 2
      query: { subsettingCrs: &degrees "http://www.opengis.net/def/crs/EPSG/0/4326", outputCrs: *degrees }
    entries:
      - url: "{item.url}"
        name: chs_nonna_{resolution}m_w{item.west}_e{item.east}_s{item.south}_n{item.north}.tif
        fields:
          data_type: raster
          default_vert_srs: Low Water
          metadata: { title: "NONNA {resolution}", agency: CHS, resolution: "{resolution}m" }
  - <<: *coarse
    when: { resolution: 10 }
    wcs: { <<: *coverage, piece: 0.25 }
