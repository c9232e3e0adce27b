name: charts
description: NOAA's electronic navigational charts, as zipped S-57 cells. Swathe fetches them, but cannot read them.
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
