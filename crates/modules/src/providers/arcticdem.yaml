name: arcticdem
description: The ArcticDEM mosaic, version 4.1, a surface model of the land north of 60° N.
crs: EPSG:3413
vertical_datum: The WGS 84 ellipsoid
checked_against: Other clients of the index and of the public bucket. No recorded reply is among the tests
probe: { region: -149.9/-149.89/61.2/61.21, args: { res: 32 } }
arguments:
  res:
    description: "The cell size in metres: `2`, `10` or `32`."
    default: 2
    choices: { 2: 2m, 10: 10m, 32: 32m, 2m: 2m, 10m: 10m, 32m: 32m }
  where: { description: An SQL condition on the index's fields. }
sources:
  - index:
      url: https://data.pgc.umn.edu/elev/dem/setsm/ArcticDEM/indexes/ArcticDEM_Mosaic_Index_latest_shp.zip
      layer: ArcticDEM_Mosaic_Index_v4_1_{res}
      where: "{where}"
    entries:
      # The index links to archives. The bucket has the same tiles as COGs, which can be read in part.
      - url: https://pgc-opendata-dems.s3.us-west-2.amazonaws.com/arcticdem/mosaics/v4.1/{res}/{item.fileurl|folder}/{item.dem_id}_dem.tif
        fields:
          data_type: raster
          default_vert_srs: ellipsoid
          metadata: { title: "{item.dem_id}", resolution: "{res}", agency: PGC }
