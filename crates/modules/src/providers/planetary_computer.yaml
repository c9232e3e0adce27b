name: stac_3dep
aliases: [stac_ned, pc_3dep]
description: The USGS's seamless elevation models, from Microsoft's Planetary Computer.
vertical_datum: NAVD88, except mean sea level on Pacific and Caribbean islands
probe: { region: -124.06/-124.05/44.62/44.63 }
extends: stac
args:
  url: https://planetarycomputer.microsoft.com/api/stac/v1
  collections: 3dep-seamless
  assets: data
  limit: 200000
---
name: stac_lidar
aliases: [stac_laz, pc_lidar]
description: The USGS's 3DEP point clouds as COPC, from Microsoft's Planetary Computer.
vertical_datum: NAVD88, except mean sea level on Pacific and Caribbean islands
probe: { region: -111.9/-111.89/40.76/40.77 }
extends: stac
args:
  url: https://planetarycomputer.microsoft.com/api/stac/v1
  collections: 3dep-lidar-copc
  assets: data
  limit: 200000
