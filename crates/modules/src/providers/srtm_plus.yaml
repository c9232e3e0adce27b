name: srtm_plus
description: Scripps's SRTM15+ relief of land and sea floor at 15 arc-seconds, cut to the region, as text.
crs: EPSG:4326
vertical_datum: Mean sea level
checked_against: The source of Fetchez 0.13.5, and of two independent clients that send the same four edges. No recorded reply
probe: { region: -124.2/-124.1/44.6/44.7 }
needs_region: true
sources:
  - entries:
      - url: https://topex.ucsd.edu/cgi-bin/get_srtm15.cgi
        query: { north: "{north}", west: "{west}", south: "{south}", east: "{east}" }
        name: srtm_w{west}_e{east}_s{south}_n{north}.xyz
        fields:
          data_type: srtm-xyz
          default_vert_srs: MSL
          metadata: { title: SRTM15+, agency: SIO, resolution: 15s }
