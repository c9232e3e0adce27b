name: ehydro
description: The US Army Corps of Engineers' surveys of channels and harbours, each a zip archive with a geodatabase.
crs: Each survey states its own, usually a state plane in feet
vertical_datum: Each survey states its own, usually MLLW
checked_against: The source of Fetchez 0.13.5, and of other clients of the layer. No recorded reply is among the tests
probe: { region: -124.07/-124.05/44.61/44.63 }
arguments:
  survey: { description: "Only surveys whose id or channel has this text, in any letter case." }
  where: { description: An SQL condition on the layer's fields. }
sources:
  - arcgis:
      url: https://services7.arcgis.com/n1YM8pTrFmm7L4hs/arcgis/rest/services/eHydro_Survey_Data/FeatureServer/0
      where: ["{where}"]
    date: "{item.surveydatestart|day}"
    entries:
      - &survey
        like: { item.surveyjobidpk: "{survey|glob}" }
        url: "{item.sourcedatalocation}"
        fields:
          data_type: ehydro-xyz
          survey_id: "{item.surveyjobidpk}"
          metadata: { title: "{item.sdsfeaturename}", agency: USACE }
      - <<: *survey
        when: { survey|given: true }
        like: { item.sdsfeaturename: "{survey|glob}" }
