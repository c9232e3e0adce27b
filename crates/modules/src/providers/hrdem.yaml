name: hrdem
description: Canada's mosaic of LiDAR elevation models. Its tiles are very large, so read them by region.
crs: EPSG:3979
vertical_datum: CGVD2013
checked_against: The source of Fetchez 0.13.5 and of several independent clients. No recorded reply
probe: { region: -75.71/-75.7/45.41/45.42 }
arguments:
  resolution: { description: "`1m` or `2m`.", default: 1m, choices: [1m, 2m] }
  model: { description: "`dtm` for the ground, or `dsm` for the surface.", default: dtm, choices: [dtm, dsm] }
  mode: { description: "Only `mosaic`. Fetchez's `legacy` needs FTP.", choices: [mosaic] }
extends: stac
args:
  url: https://datacube.services.geo.ca/stac/api
  collections: hrdem-mosaic-{resolution}
  assets: "{model}"
