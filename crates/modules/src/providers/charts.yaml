name: charts
description: NOAA's electronic navigational charts, as zipped S-57 cells.
crs: EPSG:4326
vertical_datum: Chart datum, mostly MLLW
checked_against: The source of Fetchez 0.13.5. No recorded reply is among the tests
probe: { region: -124.06/-124.05/44.62/44.63 }
arguments:
  update: { description: Accepted as in Fetchez. The catalogue is read on every run. }
sources:
  - iso19115: https://charts.noaa.gov/ENCs/ENCProdCat_19115.xml
    date: "{item.date}"
    entries:
      - url: "{item.url}"
        fields:
          data_type: ENC
          remote_size: "{item.size}"
          metadata:
            title: "{item.title}"
            description: "{item.alternate_title}"
            edition: "{item.edition}"
            agency: NOAA
