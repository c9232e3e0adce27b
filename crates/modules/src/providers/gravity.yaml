name: margrav
description: Scripps's relief from satellite gravity and soundings, at 1 arc-minute, cut to the region.
crs: EPSG:4326, with longitudes from 0 to 360 in the files
vertical_datum: Mean sea level
checked_against: The source of Fetchez 0.13.5, and other clients of the form. No recorded reply is among the tests
probe: { region: -124.3/-124.2/44.6/44.7 }
needs_region: true
arguments:
  mag:
    description: "`1` for heights, or `0.1` for gravity anomalies in milligals."
    default: 1
    choices:
      "1": { code: 1, name: margrav, type: margrav-xyz }
      "0.1": { code: 0.1, name: gravity, type: gravity-anomalies }
  global_grid:
    description: Fetches the whole world in Scripps's own Mercator format, which stream hooks cannot read.
    choices: [true, false]
sources:
  - unless: { global_grid: true }
    entries:
      - url: https://topex.ucsd.edu/cgi-bin/get_data.cgi
        query: { north: "{north}", west: "{west}", south: "{south}", east: "{east}", mag: "{mag.code}" }
        name: "{mag.name}_w{west}_e{east}_s{south}_n{north}.xyz"
        fields: { data_type: "{mag.type}", metadata: { agency: Scripps } }
  - when: { global_grid: true }
    entries:
      - url: https://topex.ucsd.edu/pub/global_topo_1min/topo_27.1.img
        fields: { data_type: mercator-img, bounds: [-180, 180, -80.738, 80.738] }
---
name: sysu
description: Sun Yat-sen University's sea floor from satellite gravity, at 1 arc-minute, as one file of the world.
crs: EPSG:4326
vertical_datum: Mean sea level
checked_against: The source of Fetchez 0.13.5. No recorded reply is among the tests
probe: { region: -124.3/-124.2/44.6/44.7 }
sources:
  - entries:
      - url: https://zenodo.org/records/17958545/files/SYSU_Topo_v1.0.nc
        fields:
          data_type: raster
          default_vert_srs: MSL
          bounds: [-180, 180, -90, 90]
          metadata: { title: SYSU_Topo, agency: SYSU, license: CC BY 4.0 }
