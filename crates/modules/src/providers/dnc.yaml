name: dnc
description: Soundings and other features of the Digital Nautical Chart, from the US Naval Research Laboratory.
crs: EPSG:4326
vertical_datum: Each chart's own low water
checked_against: Only the source of Fetchez 0.13.5. Whether the service limits a reply's features is not known
probe: { region: -118.3/-118.2/33.6/33.7 }
needs_region: true
arguments:
  layer: { description: The name of the service's layer., default: ALL_SOUNDINGS }
  fmt:
    description: "`json`, or `shape-zip` for a zipped shapefile."
    default: json
    choices:
      json: { name: application/json, ending: geojson }
      shape-zip: { name: SHAPE-ZIP, ending: zip }
    synonyms: { geojson: json, shp: shape-zip }
sources:
  - entries:
      - url: https://geoint.nrlssc.navy.mil/dnc/wfs/BathyServices
        query:
          SERVICE: WFS
          VERSION: 1.1.0
          REQUEST: GetFeature
          TYPENAME: "{layer}"
          BBOX: "{west},{south},{east},{north},EPSG:4326"
          OUTPUTFORMAT: "{fmt.name}"
          SRSNAME: EPSG:4326
        name: dnc_{layer|hash}_w{west}_e{east}_s{south}_n{north}.{fmt.ending}
        fields:
          data_type: dnc-xyz
          default_vert_srs: Low Water
          metadata: { title: "DNC {layer}", agency: NRL }
