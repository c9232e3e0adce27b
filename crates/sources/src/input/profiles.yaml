name: nos-xyz
description: NOS soundings in metres, active rows only
reader:
  name: xyz
  args:
    {
      delimiter: ",",
      skiprows: 1,
      usecols: [2, 1, 3],
      z_scale: -1,
      keep_pos: 5,
      keep_values: [1],
      src_srs: "EPSG:4326",
      default_vert_srs: Low Water,
    }
---
name: nos-feet-xyz
description: NOS soundings in feet
reader:
  name: xyz
  args:
    {
      delimiter: ",",
      skiprows: 1,
      usecols: [2, 1, 3],
      z_scale: -0.3048,
      z_unit: metre,
      src_srs: "EPSG:4326",
      default_vert_srs: Low Water,
    }
---
name: nos-fathoms-xyz
description: NOS soundings in fathoms
reader:
  name: xyz
  args:
    {
      delimiter: ",",
      skiprows: 1,
      usecols: [2, 1, 3],
      z_scale: -1.8288,
      z_unit: metre,
      src_srs: "EPSG:4326",
      default_vert_srs: Low Water,
    }
---
name: srtm-xyz
description: SRTM15+ relief, whose longitudes may run to 360
reader:
  name: xyz
  args: { x_offset: REM, src_srs: "EPSG:4326" }
---
name: nos-grid
description: NOS gridded depths, in the survey's own coordinates
reader:
  name: xyz
  args: { delimiter: ",", usecols: [0, 1, 2], z_scale: -1, default_vert_srs: Low Water }
---
name: csb_xyz
description: Crowdsourced bathymetry, from the water level of the moment
reader:
  name: xyz
  args:
    {
      delimiter: ",",
      skiprows: 1,
      usecols: [2, 3, 4],
      z_scale: -1,
      src_srs: "EPSG:4326",
      vert_srs: "EPSG:5829",
    }
---
name: margrav-xyz
description: Bathymetry from satellite gravity, with longitudes from 0 to 360
reader:
  name: xyz
  args: { skiprows: 1, x_offset: REM, src_srs: "EPSG:4326", vert_srs: MSL }
---
name: sysu-xyz
description: SYSU's bathymetry from satellite gravity
reader:
  name: netcdf
  args: { x: lon, y: lat, z: z, default_vert_srs: MSL }
---
name: copernicus_sdb
description: Copernicus Marine's bathymetry from Sentinel-2
reader:
  name: netcdf
  args: { x: longitude, y: latitude, z: height, classification: SDB_type, conf_var: Quality_indicator }
---
name: charts-xyz
description: The soundings of an S-57 chart
data_type: charts_000
reader:
  name: vector
  args: { layer: SOUNDG, z_scale: -1 }
---
name: enc
description: The same, under the data type that the charts module gives
reader:
  name: vector
  args: { layer: SOUNDG, z_scale: -1 }
---
name: dnc-xyz
description: The soundings of Digital Nautical Charts
data_type: dnc_geojson
reader:
  name: vector
  args: { z: hdp, z_scale: -1, z_unit: metre, default_vert_srs: Low Water }
---
name: ehydro-xyz
description: A USACE eHydro survey, in the unit and on the datum that it states
reader:
  name: vector
# Globato's profile takes every survey for depths in feet below MLLW.
supersedes: { z_field: Z_label, z_scale: -0.3048, vert_srs: "EPSG:5866", chunk_size: 1000000 }
---
name: gdb-xyz
description: A file geodatabase, in a folder or a zip
reader:
  name: vector
