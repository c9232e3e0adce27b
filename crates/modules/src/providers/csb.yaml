name: csb
description: Depths that passing vessels have logged, from the IHO's crowdsourced bathymetry at NOAA.
crs: EPSG:4326
vertical_datum: The water level of the moment. Most depths are corrected for neither tide nor draught
checked_against: The source of Fetchez 0.13.5, and of OpenVBI's client. No recorded reply is among the tests
probe: { region: -122.42/-122.4/37.81/37.83, args: { limit: 5 } }
needs_region: true
arguments:
  platform: { description: Only the vessel of this name. }
  provider: { description: Only this contributor's. }
  limit: { description: The most files to take. A warning says if there are more. }
sources:
  - limit: "{limit}"
    json:
      url: https://www.ngdc.noaa.gov/ingest-external/index-service/api/v1/csb/index
      query:
        aoi: POLYGON(({west} {south}, {east} {south}, {east} {north}, {west} {north}, {west} {south}))
        startTimeGe: "{min_year|number}-01-01T00:00:00Z"
        startTimeLt: "{max_year|number}-12-31T23:59:59Z"
        platformEquals: "{platform}"
        providerEquals: "{provider}"
        order: traceId:asc
        itemsPerPage: 200
      items: items
      page: page
      total: totalItems
    date: "{item.startTime or item.collectionDate}"
    entries:
      - url: https://noaa-dcdb-bathymetry-pds.s3.amazonaws.com/{item.otherLocations.s3|parts:3:|path}
        fields:
          data_type: csb_xyz
          metadata: { title: "{item.platform}", provider: "{item.provider}", agency: NOAA NCEI, license: CC0 }
