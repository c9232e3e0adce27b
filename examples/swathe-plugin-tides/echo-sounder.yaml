name: echo-sounder
description: Northing, easting and depth in feet
reader:
  name: xyz
  args: { usecols: [1, 0, 2], z_scale: -0.3048 }
