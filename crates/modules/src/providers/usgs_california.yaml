# Publications that do not change, so their files are listed here. Bounds are west, east, south and north.
name: usgs_ds487
description: The USGS's 3 m elevation models of southern California's coast (Data Series 487), as zipped ASCII grids.
crs: EPSG:26911
vertical_datum: NAVD88
checked_against: The index that Fetchez 0.13.5 made by crawling the publication, which gives these addresses and bounds
probe: { region: -118.5/-118.49/34/34.01 }
arguments:
  update: { description: Accepted as in Fetchez. The publication does not change., redundant: true }
sources:
  - records:
      - { name: la1, bounds: [-118.24, -117.99, 33.69, 33.92] }
      - { name: la10, bounds: [-118.81, -118.69, 33.99, 34.05] }
      - { name: la11, bounds: [-118.96, -118.78, 33.98, 34.07] }
      - { name: la2, bounds: [-118.39, -118.17, 33.68, 33.95] }
      - { name: la3, bounds: [-118.39, -118.28, 33.69, 33.76] }
      - { name: la4, bounds: [-118.45, -118.36, 33.72, 33.8] }
      - { name: la5, bounds: [-118.44, -118.37, 33.78, 33.87] }
      - { name: la6, bounds: [-118.48, -118.38, 33.84, 33.95] }
      - { name: la7, bounds: [-118.54, -118.34, 33.92, 34.06] }
      - { name: la8, bounds: [-118.61, -118.48, 33.99, 34.07] }
      - { name: la9, bounds: [-118.71, -118.59, 34.01, 34.06] }
      - { name: oc1, bounds: [-117.69, -117.56, 33.36, 33.48] }
      - { name: oc2, bounds: [-117.76, -117.63, 33.41, 33.53] }
      - { name: oc3, bounds: [-117.82, -117.7, 33.47, 33.57] }
      - { name: oc4, bounds: [-117.91, -117.78, 33.54, 33.62] }
      - { name: oc5, bounds: [-118.01, -117.76, 33.57, 33.76] }
      - { name: oc6, bounds: [-118.1, -117.89, 33.61, 33.79] }
      - { name: oc7, bounds: [-118.16, -117.94, 33.66, 33.88] }
      - { name: sb1, bounds: [-119.64, -119.44, 34.35, 34.45] }
      - { name: sb10, bounds: [-120.52, -120.4, 34.41, 34.5] }
      - { name: sb2, bounds: [-119.73, -119.62, 34.38, 34.44] }
      - { name: sb3, bounds: [-119.84, -119.71, 34.38, 34.46] }
      - { name: sb4, bounds: [-119.93, -119.81, 34.39, 34.47] }
      - { name: sb5, bounds: [-120.03, -119.9, 34.4, 34.48] }
      - { name: sb6, bounds: [-120.12, -120, 34.44, 34.49] }
      - { name: sb7, bounds: [-120.23, -120.1, 34.45, 34.49] }
      - { name: sb8, bounds: [-120.33, -120.21, 34.44, 34.49] }
      - { name: sb9, bounds: [-120.44, -120.32, 34.43, 34.48] }
      - { name: sd1, bounds: [-117.19, -117.02, 32.51, 32.64] }
      - { name: sd10, bounds: [-117.54, -117.41, 33.23, 33.35] }
      - { name: sd11, bounds: [-117.63, -117.48, 33.3, 33.43] }
      - { name: sd2, bounds: [-117.28, -117.02, 32.61, 32.74] }
      - { name: sd3, bounds: [-117.3, -117.08, 32.7, 32.82] }
      - { name: sd4, bounds: [-117.31, -117.2, 32.78, 32.87] }
      - { name: sd5, bounds: [-117.33, -117.17, 32.84, 32.96] }
      - { name: sd6, bounds: [-117.31, -117.15, 32.93, 33.07] }
      - { name: sd7, bounds: [-117.35, -117.22, 33.02, 33.14] }
      - { name: sd8, bounds: [-117.42, -117.26, 33.1, 33.22] }
      - { name: sd9, bounds: [-117.47, -117.26, 33.17, 33.33] }
      - { name: ve1, bounds: [-119.09, -118.93, 34.02, 34.11] }
      - { name: ve2, bounds: [-119.19, -119.01, 34.06, 34.24] }
      - { name: ve3, bounds: [-119.3, -119.1, 34.08, 34.25] }
      - { name: ve4, bounds: [-119.37, -119.16, 34.14, 34.3] }
      - { name: ve5, bounds: [-119.4, -119.26, 34.22, 34.35] }
      - { name: ve6, bounds: [-119.5, -119.35, 34.29, 34.4] }
    entries:
      - url: https://pubs.usgs.gov/ds/487/data/DEMs/{item.name}.zip
        fields:
          data_type: raster
          src_srs: EPSG:26911
          default_vert_srs: NAVD88
          bounds: "{item.bounds}"
          metadata: { title: "{item.name}", agency: USGS, resolution: 3m }
---
name: usgs_ds702
description: The USGS's bathymetry of the Santa Barbara Channel (Data Series 702), as zipped ASCII grids.
crs: EPSG:26911
vertical_datum: NAVD88
checked_against: The index that Fetchez 0.13.5 made by crawling the publication, which gives these addresses and bounds
probe: { region: -119.7/-119.69/34.33/34.34 }
arguments:
  datatype:
    description: "`survey` for the seven blocks, `merged` for the whole channel at 10 m, or `all`."
    default: all
    choices: { all: [survey, merged], survey: survey, merged: merged }
  update: { description: Accepted as in Fetchez. The publication does not change., redundant: true }
sources:
  - records:
      - { name: block_a_bathy, kind: survey, bounds: [-119.75, -119.63, 34.3, 34.37] }
      - { name: block_b_bathy, kind: survey, bounds: [-119.64, -119.47, 34.29, 34.34] }
      - { name: block_c_bathy, kind: survey, bounds: [-119.6, -119.42, 34.27, 34.31] }
      - { name: block_d_bathy, kind: survey, bounds: [-119.56, -119.35, 34.23, 34.28] }
      - { name: block_e_bathy, kind: survey, bounds: [-119.5, -119.3, 34.18, 34.25] }
      - { name: block_f_bathy, kind: survey, bounds: [-119.42, -119.28, 34.13, 34.19] }
      - { name: block_g_bathy, kind: survey, bounds: [-119.33, -119.27, 34.11, 34.15] }
      - { name: sbchannel_10mbathy, kind: merged, bounds: [-120.5, -119.19, 34, 34.53] }
    entries:
      - when: { item.kind: "{datatype}" }
        url: https://pubs.usgs.gov/ds/702/data/bathymetry/{item.name}.zip
        fields:
          data_type: raster
          src_srs: EPSG:26911
          default_vert_srs: NAVD88
          bounds: "{item.bounds}"
          metadata: { title: "{item.name}", agency: USGS }
---
name: usgs_ds781
description: The USGS's bathymetry of 17 blocks of California's state waters (Data Series 781), as zipped GeoTIFFs.
crs: Each file states its own
vertical_datum: NAVD88
checked_against: The index that Fetchez 0.13.5 made by crawling the publication, which gives these addresses and bounds
probe: { region: -119.7/-119.69/34.38/34.39 }
arguments:
  update: { description: Accepted as in Fetchez. The publication does not change., redundant: true }
sources:
  - records:
      - { name: DrakesBay, bounds: [-122.97, -122.76, 37.88, 38.03] }
      - { name: HuenemeCanyon, bounds: [-119.34, -119.13, 34.05, 34.23] }
      - { name: OffshoreBodegaHead, bounds: [-123.17, -122.97, 38.25, 38.41] }
      - { name: OffshoreBolinas, bounds: [-122.78, -122.58, 37.81, 37.97] }
      - { name: OffshoreCarpinteria, bounds: [-119.63, -119.43, 34.29, 34.45] }
      - { name: OffshoreCoalOilPoint, bounds: [-120, -119.81, 34.35, 34.51] }
      - { name: OffshoreFortRoss, bounds: [-123.31, -123.1, 38.4, 38.56] }
      - { name: OffshoreHalfMoonBay, bounds: [-122.59, -122.41, 37.38, 37.54] }
      - { name: OffshorePacifica, bounds: [-122.65, -122.4, 37.54, 37.7] }
      - { name: OffshorePointReyes, bounds: [-123.09, -122.89, 37.94, 38.1] }
      - { name: OffshoreRefugioBeach, bounds: [-120.19, -119.99, 34.38, 34.55] }
      - { name: OffshoreSaltPoint, bounds: [-123.48, -123.28, 38.48, 38.64] }
      - { name: OffshoreSanFrancisco, bounds: [-122.62, -122.42, 37.7, 37.86] }
      - { name: OffshoreSanGregorio, bounds: [-122.54, -122.34, 37.23, 37.39] }
      - { name: OffshoreSantaBarbara, bounds: [-119.81, -119.62, 34.32, 34.49] }
      - { name: OffshoreTomalesPoint, bounds: [-123.1, -122.9, 38.1, 38.25] }
      - { name: OffshoreVentura, bounds: [-119.44, -119.25, 34.22, 34.38] }
    entries:
      - url: https://pubs.usgs.gov/ds/781/{item.name}/data/Bathymetry_{item.name}.zip
        fields:
          data_type: raster
          default_vert_srs: NAVD88
          bounds: "{item.bounds}"
          metadata: { title: "{item.name}", agency: USGS }
---
name: usgs_of2014_1094
description: The USGS's bathymetry and backscatter of the Gulf of Santa Catalina (Open-File Report 2014-1094), zipped.
crs: EPSG:26911
vertical_datum: NAVD88
checked_against: The index that Fetchez 0.13.5 made by crawling the publication, which gives these addresses and bounds. The CRS and datum are Globato's
probe: { region: -117.5/-117.49/33.2/33.21 }
arguments:
  datatype:
    description: "`bathymetry`, `backscatter`, a part of a file's name, or `all`. Stream hooks take only the grids of heights."
    default: all
    synonyms: { all: "*" }
  update: { description: Accepted as in Fetchez. The publication does not change., redundant: true }
sources:
  - records:
      - { name: USGS_GOSC_BACK_CEN, folder: backscatter, type: backscatter }
      - { name: USGS_GOSC_BACK_NTH, folder: backscatter, type: backscatter }
      - { name: USGS_GOSC_BACK_STH, folder: backscatter, type: backscatter }
      - { name: S-07-11-SC_STDDEV, folder: bathymetry, type: deviation }
      - { name: S-11-10-SC_STDDEV, folder: bathymetry, type: deviation }
      - { name: S-23-10-SC_STDDEV, folder: bathymetry, type: deviation }
      - { name: SHELF_MERGE_5m_NAD83, folder: bathymetry, type: raster, crs: "EPSG:26911", datum: NAVD88 }
      - { name: SHELF_MERGE_5m_SHD, folder: bathymetry, type: shaded_relief }
      - { name: USGS_GOSC_NAD83, folder: bathymetry, type: raster, crs: "EPSG:26911", datum: NAVD88 }
      - { name: USGS_GOSC_SHD, folder: bathymetry, type: shaded_relief }
      - { name: USGS_GOSC_SHELF5m_NAD83, folder: bathymetry, type: raster, crs: "EPSG:26911", datum: NAVD88 }
      - { name: USGS_GOSC_SHELF5m_SHD, folder: bathymetry, type: shaded_relief }
    like: { "item.name, item.folder": "{datatype|glob}" }
    entries:
      - url: https://pubs.usgs.gov/of/2014/1094/downloads/data/{item.folder}/{item.name}.zip
        fields:
          data_type: "{item.type}"
          src_srs: "{item.crs}"
          default_vert_srs: "{item.datum}"
          bounds: [-117.86, -117.33, 33, 33.46]
          metadata: { title: "{item.name}", agency: USGS }
---
name: usgs_sim3324
description: The USGS's 25 m bathymetry of southern California's inner borderland (Scientific Investigations Map 3324), zipped.
crs: EPSG:32611 for the survey MV1316, and EPSG:26911 for the merged grid
vertical_datum: MLLW for the survey MV1316, and NAVD88 for the merged grid
checked_against: The index that Fetchez 0.13.5 made by crawling the publication, which gives these addresses and bounds. The CRSs and datums are Globato's
probe: { region: -117.5/-117.49/33.2/33.21 }
arguments:
  datatype:
    description: "`ascii` for the grids of heights, `raster` for pictures, which stream hooks refuse, a file's name, or `all`."
    default: all
    synonyms: { all: "*" }
  update: { description: Accepted as in Fetchez. The publication does not change., redundant: true }
sources:
  - records:
      - {
          name: MV1316_25mbathy,
          folder: data/bathymetry,
          kind: ascii,
          type: raster,
          crs: "EPSG:32611",
          datum: MLLW,
        }
      - {
          name: S_CA_25mbathy,
          folder: data/bathymetry,
          kind: ascii,
          type: raster,
          crs: "EPSG:26911",
          datum: NAVD88,
        }
      - { name: MV1316_25mshd, folder: data/bathymetry, kind: raster, type: shaded_relief }
      - { name: S_CA_25mshd, folder: data/bathymetry, kind: raster, type: shaded_relief }
      - { name: oceansideshade, folder: data/bathymetry, kind: raster, type: shaded_relief }
      - { name: MV1316_backscatter, folder: data/backscatter, kind: raster, type: backscatter }
      - { name: overview_persp.tif, folder: figures, kind: raster, type: shaded_relief }
    like: { "item.name, item.kind": "{datatype}" }
    entries:
      - url: https://pubs.usgs.gov/sim/3324/downloads/{item.folder|path}/{item.name}.zip
        fields:
          data_type: "{item.type}"
          src_srs: "{item.crs}"
          default_vert_srs: "{item.datum}"
          bounds: [-118.35, -117.3, 32.6, 33.7]
          metadata: { title: "{item.name}", agency: USGS, resolution: 25m }
