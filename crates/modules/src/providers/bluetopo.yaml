name: bluetopo
description: NOAA's best bathymetry of the United States' waters, as tiles of 2 to 16 m.
crs: Each tile's UTM zone on NAD83
vertical_datum: NAVD88, or mean sea level on Pacific and Caribbean islands
checked_against: The columns in the tests of the provider's own client, noaabathymetry. No recorded reply is among the tests
probe: { region: -76.1/-76.09/37/37.01 }
sources:
  - index:
      url: s3://noaa-ocs-nationalbathymetry-pds/BlueTopo/_BlueTopo_Tile_Scheme/
      newest: "*.gpkg"
      # The scheme also has the tiles that are yet to be made.
      where: GeoTIFF_Link IS NOT NULL
    date: "{item.delivered_date}"
    entries:
      - url: "{item.geotiff_link}"
        fields:
          data_type: raster
          default_vert_srs: usgs
          metadata: { title: "{item.tile}", resolution: "{item.resolution}", agency: NOAA OCS }
