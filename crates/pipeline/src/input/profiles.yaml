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
    }
---
name: nos-feet-xyz
description: NOS soundings in feet
reader:
  name: xyz
  args: { delimiter: ",", skiprows: 1, usecols: [2, 1, 3], z_scale: -0.3048, src_srs: "EPSG:4326" }
---
name: nos-fathoms-xyz
description: NOS soundings in fathoms
reader:
  name: xyz
  args: { delimiter: ",", skiprows: 1, usecols: [2, 1, 3], z_scale: -1.8288, src_srs: "EPSG:4326" }
---
name: nos-grid
description: NOS gridded depths, in the survey's own coordinates
reader:
  name: xyz
  args: { delimiter: ",", usecols: [0, 1, 2], z_scale: -1 }
---
name: csb_xyz
description: Crowdsourced bathymetry
reader:
  name: xyz
  args: { delimiter: ",", skiprows: 1, usecols: [2, 3, 4], z_scale: -1, src_srs: "EPSG:4326" }
---
name: margrav-xyz
description: Bathymetry from satellite gravity, with longitudes from 0 to 360
reader:
  name: xyz
  args: { skiprows: 1, x_offset: REM, src_srs: "EPSG:4326" }
