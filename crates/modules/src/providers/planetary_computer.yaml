name: stac_3dep
aliases: [stac_ned, pc_3dep]
description: The USGS's seamless elevation models, from Microsoft's Planetary Computer.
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
extends: stac
args:
  url: https://planetarycomputer.microsoft.com/api/stac/v1
  collections: 3dep-lidar-copc
  assets: data
  limit: 200000
