name: fabdem
description: >
  FABDEM 1.2, the Copernicus DEM without forests and buildings, at 1 arc-second. Each zip archive has the tiles of 10 by 10
  degrees. It is not for commercial use.
crs: EPSG:4326
vertical_datum: EGM2008
checked_against: The source of Fetchez 0.13.5. No recorded reply is among the tests
probe: { region: -124.06/-124.05/44.62/44.63 }
sources:
  # The provider's index misspells the archives south of the equator and at the antimeridian, so their names are made.
  - tiles:
      size: 10
      name: "{item.south|NS2}{item.west|EW3}-{item.north|NS2}{item.east|EW3|replace:E180:W180}"
    entries:
      - url: https://data.bris.ac.uk/datasets/s5hqmjcdj8yo2ibzi9b4ew3sn/{item.name}_FABDEM_V1-2.zip
        fields:
          optional: true
          default_vert_srs: EGM2008
          metadata: { title: FABDEM, agency: University of Bristol, license: CC BY-NC-SA 4.0 }
