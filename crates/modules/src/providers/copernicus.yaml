name: copernicus
description: The Copernicus surface model of all land, in tiles of one degree. Heights are above the EGM2008 geoid.
crs: EPSG:4326
vertical_datum: EGM2008
checked_against: The source of Fetchez 0.13.5. No recorded reply is among the tests
probe: { region: -124.06/-124.05/44.62/44.63 }
arguments:
  datatype:
    description: "`30` or `1` for the 30 m set, `90` for the 90 m set, `3` for Eurostat's zipped tiles of ten degrees."
    default: 30
    choices:
      30: &fine { metres: 30, code: 10 }
      1: *fine
      90: { metres: 90, code: 30 }
      3: eurostat
  update: { description: Accepted as in Fetchez. The list of tiles is read on every run. }
sources:
  - unless: { datatype: eurostat }
    tiles:
      size: 1
      name: Copernicus_DSM_COG_{datatype.code}_{item.south|NS2}_00_{item.west|EW3}_00_DEM
      only: https://copernicus-dem-{datatype.metres}m.s3.amazonaws.com/tileList.txt
    entries:
      - url: https://copernicus-dem-{datatype.metres}m.s3.amazonaws.com/{item.name}/{item.name}.tif
        fields:
          data_type: raster
          vert_srs: EPSG:3855
          metadata: { title: "{item.name}", agency: ESA, resolution: "{datatype.metres}m" }
  - when: { datatype: eurostat }
    tiles:
      size: 10
      name: 10_DEM_y{item.south}x{item.west}
      only: https://gisco-services.ec.europa.eu/dem/copernicus/outD/
    entries:
      - url: https://gisco-services.ec.europa.eu/dem/copernicus/outD/{item.name}.zip
        fields:
          data_type: raster
          default_vert_srs: EGM2008
          metadata: { title: "{item.name}", agency: Eurostat }
