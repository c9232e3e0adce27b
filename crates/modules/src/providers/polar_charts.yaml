name: ibcao
description: The International Bathymetric Chart of the Arctic Ocean, version 5.2, as one zipped grid of several gigabytes.
crs: EPSG:3996
vertical_datum: Mean sea level
checked_against: The source of Fetchez 0.13.5. An independent client confirms the address of `sub_ice` at 400 m
probe: { region: 15/16/78/79, args: { layer: sub_ice, resolution: 400 } }
arguments:
  layer:
    description: "`grid` for the surface of Greenland's ice, `sub_ice` for its bed, or `tid` or `sid` for cells' sources."
    default: grid
    choices: [grid, sub_ice, tid, sid]
    synonyms: { ice: grid, bed: sub_ice, depth: sub_ice }
  resolution:
    description: "`100`, `200` or `400` metres. The grids of sources are always at 100."
    default: 100
    choices: [100, 200, 400]
  include_tid: { description: Also fetches `tid`. Stream hooks refuse it., choices: [true, false] }
  include_sid: { description: Also fetches `sid`. Stream hooks refuse it., choices: [true, false] }
sources:
  - covers: [-180, 180, 50, 90]
    records: [{ root: "https://dap.ceda.ac.uk/bodc/gebco/ibcao/ibcao_v5.2" }]
    date: "2026"
    entries:
      - &heights
        when: { layer: sub_ice }
        url: "{item.root}/no_greenland_ice_sheet_elevation_data/{resolution}mx{resolution}m_grid_cell_spacing/single_complete_bathymetric_grid/ibcao_v5_2_2026_depth_{resolution}m.zip"
        query: &download { download: 1 }
        fields:
          {
            data_type: raster,
            default_vert_srs: MSL,
            metadata: &metadata { title: IBCAO 5.2, agency: GEBCO },
          }
      - <<: *heights
        when: { layer: grid, resolution: [200, 400] }
        url: "{item.root}/greenland_ice_sheet_elevation_data/{resolution}mx{resolution}m_grid_cell_spacing/single_complete_bathymetric_grid/ibcao_v5_2_2026_ice_{resolution}m.zip"
      - <<: *heights
        when: { layer: grid, resolution: 100 }
        url: "{item.root}/greenland_ice_sheet_elevation_data/100mx100m_grid_cell_spacing/single_complete_bathymetric_grid/ibcao_v5_2_2026_100m_ice.zip"
      - like: { "layer, include_tid": [tid, "true"] }
        url: "{item.root}/100mx100m_data_type_identifier_grid/ibcao_v5_2_2026_tid_100m.zip"
        query: *download
        fields: { data_type: ibcao_tid, metadata: *metadata }
      - like: { "layer, include_sid": [sid, "true"] }
        url: "{item.root}/100mx100m_data_source_identifier_grid/ibcao_v5_2_2026_sid_100m.zip"
        query: *download
        fields: { data_type: ibcao_sid, metadata: *metadata }
---
name: ibcso
description: The newest International Bathymetric Chart of the Southern Ocean, as one grid at 500 m.
crs: EPSG:9354
vertical_datum: Mean sea level
checked_against: The source of Fetchez 0.13.5. An independent client confirms the folder, but not the files' names
probe: { region: -60/-59/-63/-62 }
arguments:
  layer:
    description: "`grid` for the surface of the ice, `sub_ice` for its bed, or `tid` or `rid` for cells' sources."
    default: grid
    choices: [grid, sub_ice, tid, rid]
    synonyms: { ice: grid, bed: sub_ice, depth: sub_ice }
  include_tid: { description: Also fetches `tid`. Stream hooks refuse it., choices: [true, false] }
  include_rid: { description: Also fetches `rid`. Stream hooks refuse it., choices: [true, false] }
sources:
  - covers: [-180, 180, -90, -40]
    records: [{ root: "https://ibcso.org/wp-content/uploads/_ANNUAL" }]
    entries:
      - when: { layer: grid }
        url: "{item.root}/IBCSO_ice-surface.tif"
        fields:
          &heights {
            data_type: raster,
            default_vert_srs: MSL,
            metadata: &metadata { title: IBCSO, agency: AWI },
          }
      - when: { layer: sub_ice }
        url: "{item.root}/IBCSO_bed.tif"
        fields: *heights
      - like: { "layer, include_tid": [tid, "true"] }
        url: "{item.root}/IBCSO_TID.tif"
        fields: { data_type: ibcso_tid, metadata: *metadata }
      - like: { "layer, include_rid": [rid, "true"] }
        url: "{item.root}/IBCSO_RID.tif"
        fields: { data_type: ibcso_rid, metadata: *metadata }
