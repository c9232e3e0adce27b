name: cudem
description: NOAA's Continuously Updated DEM of the United States' coasts, at 1/9 and 1/3 arc-second.
crs: NAD83 or WGS 84, as each file states
vertical_datum: NAVD88, or mean sea level on Pacific and Caribbean islands
probe: { region: -124.06/-124.05/44.62/44.63 }
extends: dav
args: { datatype: dem, title_filter: CUDEM }
---
name: coned
description: The USGS's Coastal National Elevation Database of land and sea floor, from Digital Coast.
vertical_datum: NAVD88, or mean sea level on Pacific and Caribbean islands
probe: { region: -122.48/-122.47/37.81/37.82 }
extends: dav
args: { datatype: dem, title_filter: CoNED }
---
name: slr
description: The elevation models of NOAA's Sea Level Rise Viewer, in which water is flattened.
vertical_datum: NAVD88, or mean sea level on Pacific and Caribbean islands
probe: { region: -124.06/-124.05/44.62/44.63 }
extends: dav
args: { datatype: dem, title_filter: SLR }
