name: mbdb
description: The multibeam surveys in NOAA's archive, as MB-System's `.fbt` files.
crs: EPSG:4326
vertical_datum: Taken as mean sea level. Files do not say whether tides were removed
checked_against: The source of Fetchez 0.13.5, and of another client of the layer. No recorded reply is among the tests
probe: { region: -124.51/-124.5/44.6/44.61 }
arguments:
  survey_id: { description: "Only these surveys, such as `KM1009`.", list: true }
  exclude_survey_id: { description: Not these surveys., list: true }
  ship_id:
    {
      description: "Only these ships, as the archive's folders spell them, such as `kilo_moana`.",
      list: true,
    }
  exclude_ship_id: { description: Not these ships., list: true }
  processed:
    description: Leaves out a survey's raw files if it has processed ones in the region.
    choices: { "true": true, "false": null }
  want_inf:
    description: Takes each file's `.inf` summary too, which stream hooks cannot read.
    choices: [true, false]
  want_check:
    description: Looks for each file first, in both places where it may be. Those in neither are left out with a warning.
    default: true
    choices: { "true": true, "false": null }
  where: { description: An SQL condition on the layer's fields. }
  layer: { description: The number of the service's layer., default: 0 }
sources:
  - arcgis:
      url: https://gis.ngdc.noaa.gov/arcgis/rest/services/multibeam_files/MapServer/{layer|number}
      where:
        - "{where}"
        - SURVEY_NAME IN ({survey_id|sql})
        - SURVEY_NAME NOT IN ({exclude_survey_id|sql})
    date: "{item.SURVEY_START_TIME|day}"
    entries:
      - &fbt
        when: &ship { "item.DATA_FILE|parts:2:3": "{ship_id}" }
        unless: { "item.DATA_FILE|parts:2:3": "{exclude_ship_id}" }
        url: https://data.ngdc.noaa.gov/platforms/{item.DATA_FILE|parts::-1|path}/generated/{item.DATA_FILE|name|replace:.gz:}.fbt
        else_url: https://data.ngdc.noaa.gov/platforms/{want_check and item.DATA_FILE|replace:.gz:|path}.fbt
        group: "{processed} {item.SURVEY_NAME}"
        # The pattern of a raw file fits any name, and that of a processed one none.
        fallback: ["{item.DATA_TYPE|replace:MB RAW:*}"]
        fields: &fields
          data_type: mbs
          default_vert_srs: MSL
          survey_id: "{item.SURVEY_NAME}"
          metadata: { title: "{item.SURVEY_NAME}", platform: "{item.PLATFORM_NAME}", agency: NOAA NCEI }
      - <<: *fbt
        when: { <<: *ship, want_inf: true }
        url: https://data.ngdc.noaa.gov/platforms/{item.DATA_FILE|parts::-1|path}/generated/{item.DATA_FILE|name|replace:.gz:}.inf
        else_url: https://data.ngdc.noaa.gov/platforms/{want_check and item.DATA_FILE|replace:.gz:|path}.inf
        fields: { <<: *fields, data_type: mb_inf }
---
name: multibeam
description: The multibeam surveys in NOAA's archive, each as it was processed if it has been, and otherwise raw.
extends: mbdb
args: { processed: true }
