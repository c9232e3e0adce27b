name: 3dep_ept
aliases: [usgs_ept]
description: The USGS's 3DEP point clouds as public EPT trees, one for each survey. Stream hooks read only the region.
crs: EPSG:3857
vertical_datum: NAVD88, or mean sea level on Pacific and Caribbean islands
checked_against: The program that writes the index, in hobuinc/usgs-lidar. No recorded reply is among the tests
probe: { region: -105.01/-105/39.74/39.75 }
needs_region: true
arguments:
  survey_id: { description: "Only these surveys, such as `CO_DRCOG_2_2020`.", list: true }
sources:
  - index: { url: "https://usgs.entwine.io/boundaries/resources.geojson" }
    date: "{item.name|year}"
    entries:
      - when: { item.name: "{survey_id}" }
        url: "{item.url}"
        name: "{item.name}/ept.json"
        fields:
          data_type: lidar
          default_vert_srs: usgs
          survey_id: "{item.name}"
          metadata: { title: "{item.name}", points: "{item.count}", agency: USGS }
