name: nasadem
description: NASA's reprocessed SRTM, from 56° S to 60° N in tiles of one degree, from OpenTopography's bucket.
crs: EPSG:4326
vertical_datum: EGM96
checked_against: The addresses that several independent clients use for the tiles and for their VRT. No recorded reply
probe: { region: -105.1/-105/39.7/39.8 }
sources:
  - covers: [-180, 180, -56, 61]
    tiles:
      size: 1
      name: NASADEM_HGT_{item.south|ns2}{item.west|ew3}
      # The sea has no tiles.
      only: https://opentopography.s3.sdsc.edu/raster/NASADEM/NASADEM_be.vrt
    entries:
      - url: https://opentopography.s3.sdsc.edu/raster/NASADEM/NASADEM_be/{item.name}.tif
        fields:
          data_type: raster
          default_vert_srs: EGM96
          metadata: { title: "{item.name}", agency: NASA, resolution: 1s }
