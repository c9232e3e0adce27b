name: gmrt
description: The Global Multi-Resolution Topography synthesis, cut to the region with a small margin.
crs: EPSG:4326
vertical_datum: Mean sea level
checked_against: The source of Fetchez 0.13.5. No recorded reply is among the tests
probe: { region: -124.2/-124.1/44.6/44.7 }
needs_region: true
arguments:
  res:
    description: "`default`, `med`, `high` or `max`, or a number of metres."
    default: default
  fmt:
    description: "`geotiff`, `coards` or `netcdf` (the same), or `esriascii`."
    default: geotiff
    choices:
      geotiff: { name: geotiff, ending: tif, type: raster }
      coards: { name: coards, ending: nc, type: raster }
      # What GMRT itself calls `netcdf` is GMT 3's layout, with every cell in one row.
      netcdf: { name: coards, ending: grd, type: raster }
      esriascii: { name: esriascii, ending: asc, type: esriascii }
  layer:
    description: "`topo`, or `topo-mask` for only the sea floor that is well surveyed."
    default: topo
    choices: [topo, topo-mask]
  want_swath:
    description: Fetches the outlines of the world's surveys, as a zipped shapefile, in place of a grid.
    choices: [true, false]
sources:
  - unless: { want_swath: true }
    buffer: 2.33
    entries:
      - when: { res: &keywords [default, low, med, high, max] }
        url: &url https://www.gmrt.org/services/GridServer
        query:
          <<: &grid
            west: "{west}"
            east: "{east}"
            south: "{south}"
            north: "{north}"
            layer: "{layer}"
            format: "{fmt.name}"
          resolution: "{res}"
        # With every edge in it, so that no other region's download can pass for this one's.
        name: &name gmrt_{layer}_{res}_w{west}_e{east}_s{south}_n{north}.{fmt.ending}
        fields: &fields
          data_type: "{fmt.type}"
          default_vert_srs: MSL
          metadata: { title: GMRT, agency: LDEO, resolution: "{res}", layer: "{layer}" }
      - unless: { res: *keywords }
        url: *url
        query: { <<: *grid, mresolution: "{res|number}" }
        name: *name
        fields: *fields
  - when: { want_swath: true }
    entries:
      - url: https://www.gmrt.org/shapefiles/gmrt_swath_polygons.zip
        fields: { data_type: shapefile }
