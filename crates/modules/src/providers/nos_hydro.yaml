name: nos_hydro
description: NOAA's hydrographic surveys, as BAG grids and soundings.
crs: Each BAG states its own; soundings are in longitude and latitude
vertical_datum: Chart datum, mostly MLLW
checked_against: The source of Fetchez 0.13.5. No recorded reply is among the tests
probe: { region: -124.06/-124.05/44.62/44.63 }
arguments:
  datatype:
    description: >
      `bag` for grids on chart datum, and `xyz` for soundings. `ellipsoid` is for the copies of BAGs that are on the
      ellipsoid, `combined` for the coarser BAG that merges a survey's others, and `grid` for the gridded text of
      surveys that have no BAG, which states no CRS.
    default: [bag, xyz]
    list: true
    choices: [bag, xyz, ellipsoid, combined, grid]
  survey_id: { description: "Only these surveys, such as `H12345`.", list: true }
  exclude_survey_id: { description: Not these surveys., list: true }
  where: { description: An SQL condition on the layer's fields. }
  layer: { description: The number of the service's layer., default: 0 }
sources:
  - arcgis:
      url: https://services2.arcgis.com/C8EMgrsFcRFL6LrL/arcgis/rest/services/NOS_Hydro_Surveys/FeatureServer/{layer|number}
      where:
        - "{where}"
        - SURVEY_ID IN ({survey_id|sql})
        - SURVEY_ID NOT IN ({exclude_survey_id|sql})
    date: "{item.SURVEY_YEAR}"
    entries:
      - &bags
        when: { datatype: bag, item.BAGS_EXIST: &yes ["TRUE", "Y", "YES"] }
        listing: https://data.ngdc.noaa.gov/platforms/ocean/nos/coast/{item.DOWNLOAD_URL|folder}/{item.SURVEY_ID}/BAG/
        matching: ["*.bag", "*.bag.gz"]
        except: ["*ellipsoid*", "*_LWD*"]
        group: "{item.SURVEY_ID}"
        fallback: ["*combined*"]
        fields: &fields
          data_type: bag
          # A survey's record does not say whether its chart datum is MLLW, MLW, or that of a lake or a river.
          default_vert_srs: Low Water
          survey_id: "{item.SURVEY_ID}"
          metadata: { title: "{item.SURVEY_ID}", agency: NOAA NOS }
      # Low Water Datum has no code, so whatever a BAG calls it would not match the soundings beside it.
      - <<: *bags
        matching: ["*_LWD*.bag", "*_LWD*.bag.gz"]
        except: []
        fields: { <<: *fields, vert_srs: Low Water }
      - <<: *bags
        when: { datatype: ellipsoid, item.BAGS_EXIST: *yes }
        matching: ["*ellipsoid*.bag", "*ellipsoid*.bag.gz"]
        except: []
        group: "{item.SURVEY_ID} on the ellipsoid"
        fields: { <<: *fields, default_vert_srs: ellipsoid }
      - <<: *bags
        when: { datatype: combined, item.BAGS_EXIST: *yes }
        matching: ["*combined*.bag", "*combined*.bag.gz"]
        except: ["*ellipsoid*"]
        group: null
      - when: { datatype: xyz }
        listing: https://data.ngdc.noaa.gov/platforms/ocean/nos/coast/{item.DOWNLOAD_URL|folder}/{item.SURVEY_ID}/GEODAS/
        matching: ["{item.SURVEY_ID}.xyz.gz"]
        fields: { <<: *fields, data_type: nos-xyz }
      - when: { datatype: grid }
        unless: { item.BAGS_EXIST: *yes }
        listing: https://data.ngdc.noaa.gov/platforms/ocean/nos/coast/{item.DOWNLOAD_URL|folder}/{item.SURVEY_ID}/Gridded_Data/
        matching: ["*.gz"]
        fields: { <<: *fields, data_type: nos-grid }
