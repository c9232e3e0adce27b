name: etopo
description: NOAA's ETOPO 2022 relief of land and sea floor, in tiles of 15 degrees or as one coarser file.
crs: EPSG:4326
vertical_datum: EGM2008
checked_against: The source of Fetchez 0.13.5. No recorded reply is among the tests
probe: { region: -124.06/-124.05/44.62/44.63 }
arguments:
  resolution:
    description: "`15s` for tiles, or `30s` or `60s` for the whole world."
    default: 15s
    choices: [15s, 30s, 60s]
  datatype:
    description: "`bed` under the ice or its `surface`. At `15s`, `bed_sid` and `surface_sid` tell each cell's source."
    default: bed
    choices:
      bed: { name: bed, folder: bed_elev, plain: surface, plain_folder: surface_elev, datum: EGM2008 }
      surface:
        { name: surface, folder: surface_elev, plain: surface, plain_folder: surface_elev, datum: EGM2008 }
      bed_sid: { name: bed_sid, folder: bed_sid, plain: surface_sid, plain_folder: surface_sid }
      surface_sid: { name: surface_sid, folder: surface_sid, plain: surface_sid, plain_folder: surface_sid }
  format:
    description: "`gtif` or `netcdf`."
    default: gtif
    choices:
      gtif: { name: gtif, ending: tif, root: "https://www.ngdc.noaa.gov/mgg/global/relief/ETOPO2022/data" }
      netcdf:
        { name: netcdf, ending: nc, root: "https://www.ngdc.noaa.gov/thredds/fileServer/global/ETOPO2022" }
  update: { description: Accepted as in Fetchez. There is no index to update. }
sources:
  # Only these tiles have ice, and so a bed of their own.
  - when: { resolution: 15s }
    tiles:
      size: 15
      name: &corner "{item.north|NS2}{item.west|EW3}"
      # prettier-ignore
      only: &icy [
        N60W030, N60W045, N60W060, N75W015, N75W030, N75W045, N75W060, N75W075, N90E000, N90W015,
        N90W030, N90W045, N90W060, N90W075, N90W090, N90W105, S60E000, S60E015, S60E030, S60E045,
        S60E060, S60E075, S60E090, S60E105, S60E120, S60E135, S60E150, S60E165, S60W015, S60W030,
        S60W045, S60W060, S60W075, S60W090, S60W105, S60W120, S60W135, S60W150, S75E000, S75E015,
        S75E030, S75E045, S75E060, S75E075, S75E090, S75E105, S75E120, S75E135, S75E150, S75E165,
        S75W015, S75W030, S75W045, S75W060, S75W075, S75W090, S75W105, S75W120, S75W135, S75W150,
        S75W165, S75W180]
    entries: &own
      - url: "{format.root}/{resolution}/{resolution}_{datatype.folder}_{format.name}/ETOPO_2022_v1_{resolution}_{item.name}_{datatype.name}.{format.ending}"
        fields: &fields
          data_type: raster
          default_vert_srs: "{datatype.datum}"
          metadata: { title: "ETOPO 2022 {item.name}", agency: NOAA, resolution: "{resolution}" }
  - when: { resolution: 15s }
    tiles: { size: 15, name: *corner, except: *icy }
    entries:
      - url: "{format.root}/15s/15s_{datatype.plain_folder}_{format.name}/ETOPO_2022_v1_15s_{item.name}_{datatype.plain}.{format.ending}"
        fields: *fields
  - when: { resolution: [30s, 60s], datatype.name: [bed, surface] }
    tiles: { size: 360, name: *corner }
    entries: *own
