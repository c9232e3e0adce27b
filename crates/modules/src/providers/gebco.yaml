name: gebco
description: GEBCO's grid of land and sea floor at 15 arc-seconds, cut to the region.
crs: EPSG:4326
vertical_datum: Mean sea level
checked_against: The source of Fetchez 0.13.5. No recorded reply is among the tests
probe: { region: -124.2/-124.1/44.6/44.7 }
needs_region: true
arguments:
  layer:
    description: "`grid` for the surface of the ice, or `sub_ice` for what is under it."
    default: grid
    choices: [grid, sub_ice]
  year: { description: The release., default: 2026 }
  min_year: { description: Accepted as in Fetchez. It changes nothing. }
  max_year: { description: Another name for `year`., implies: { year: "{max_year}" } }
  include_tid:
    description: Also fetches the grid that tells each cell's kind of source. Stream hooks refuse it.
    choices: [true, false]
sources:
  - entries:
      - &elevation
        when: { layer: grid }
        url: https://dap.ceda.ac.uk/thredds/wcs/bodc/gebco/global/gebco_{year|number}/ice_surface_elevation/netcdf/GEBCO_{year}.nc
        query: &coverage
          service: WCS
          version: 1.0.0
          request: GetCoverage
          coverage: elevation
          crs: OGC:CRS84
          bbox: "{west},{south},{east},{north}"
          format: geotiff_float
        name: gebco_{year}_{layer}_{west}_{east}_{south}_{north}.tif
        fields:
          data_type: raster
          default_vert_srs: MSL
          metadata: &metadata { title: "GEBCO {year}", agency: GEBCO, resolution: 15s }
      # Each release has named this file in another way.
      - <<: *elevation
        when: { layer: sub_ice }
        unless: { year: [2024, 2025] }
        url: https://dap.ceda.ac.uk/thredds/wcs/bodc/gebco/global/gebco_{year|number}/sub_ice_topography_bathymetry/netcdf/GEBCO_{year}_sub_ice.nc
      - <<: *elevation
        when: { layer: sub_ice, year: 2025 }
        url: https://dap.ceda.ac.uk/thredds/wcs/bodc/gebco/global/gebco_2025/sub_ice_topography_bathymetry/netcdf/gebco_2025_sub_ice.nc
      - <<: *elevation
        when: { layer: sub_ice, year: 2024 }
        url: https://dap.ceda.ac.uk/thredds/wcs/bodc/gebco/global/gebco_2024/sub_ice_topography_bathymetry/netcdf/GEBCO_2024_sub_ice_topo.nc
      - when: { include_tid: true }
        url: https://dap.ceda.ac.uk/thredds/wcs/bodc/gebco/global/gebco_{year}/type_identifier_grid/netcdf/gebco_{year}_tid.nc
        query: { <<: *coverage, coverage: tid }
        name: gebco_{year}_tid_{west}_{east}_{south}_{north}.tif
        # Its codes must not be gridded as heights.
        fields: { data_type: gebco_tid, metadata: *metadata }
