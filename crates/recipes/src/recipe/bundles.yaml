# Globato's recipe quick_coastal names this bundle, but its package does not have one.
name: quick-bathy-topo
description: Copernicus on land over ETOPO, for a first look at any coast. Both are on EGM2008.
modules:
  - module: copernicus
    args: { weight: 0.5, datatype: 90 }
    hooks: [{ name: range_z, args: { min_z: 0.01 } }]
  - module: etopo
    args: { weight: 0.1, datatype: surface }
