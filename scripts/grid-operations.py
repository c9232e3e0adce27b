"""Writes the tables in crates/datums/src/registry from PROJ's database.

Usage: python3 scripts/grid-operations.py PREFIX, where PREFIX holds bin/projinfo and share/proj/proj.db.
"""

import itertools
import os
import re
import sqlite3
import subprocess
import sys
from pathlib import Path

PREFIX = Path(sys.argv[1])
TABLES = Path(__file__).parent.parent / "crates/datums/src/registry"
DATABASE = sqlite3.connect(PREFIX / "share/proj/proj.db")
DATABASE.row_factory = sqlite3.Row
NAD83, WGS84 = 6269, 6326
NADCON5 = (1074, 1075)

OPERATIONS = """
select o.*, west_lon, east_lon, south_lat, north_lat, {columns}
  exists(select 1 from supersession s where s.superseded_auth_name = o.auth_name and s.superseded_code = o.code
         and s.same_source_target_crs) as superseded
from {table}
join usage u on u.object_auth_name = o.auth_name and u.object_code = o.code
  and u.object_table_name like '%transformation'
join extent e on e.auth_name = u.extent_auth_name and e.code = u.extent_code
where not o.deprecated and o.source_crs_auth_name = 'EPSG' and o.target_crs_auth_name = 'EPSG' and {condition}
order by superseded, coalesce(accuracy, 1e4), cast(o.code as integer) desc, o.code
"""


def with_grids(methods: str) -> list[sqlite3.Row]:
    table = "grid_transformation o join grid_alternatives a on o.grid_name = a.original_grid_name"
    columns = "proj_grid_name, old_proj_grid_name, inverse_direction,"
    condition = f"proj_method in ({methods}) and proj_grid_name like '%.tif'"
    return DATABASE.execute(OPERATIONS.format(table=table, columns=columns, condition=condition)).fetchall()


def datum(table: str, crs: int) -> int | None:
    row = DATABASE.execute(f"select datum_code from {table} where auth_name = 'EPSG' and code = ?", [crs]).fetchone()
    return row and row[0]


def area(row: sqlite3.Row) -> str:
    return " ".join(f"{row[edge]:g}" for edge in ("west_lon", "east_lon", "south_lat", "north_lat"))


def grid(row: sqlite3.Row) -> str:
    """The grid's name, and any that it had before PROJ 7. The old VERTCON files are in millimetres."""
    old = row["old_proj_grid_name"]
    return row["proj_grid_name"] + (f"|{old}" if old and not old.startswith("vertcon") else "")


def sign(row: sqlite3.Row) -> int | None:
    """Whether PROJ adds or subtracts a grid between two vertical datums. None if PROJ cannot apply it."""
    code = f"{row['auth_name']}:{row['code']}"
    command = [PREFIX / "bin/projinfo", "-q", "--single-line", "-k", "operation", "-o", "PROJ", code]
    environment = {**os.environ, "PROJ_DATA": str(PREFIX / "share/proj"), "PROJ_NETWORK": "OFF"}
    pipeline = subprocess.run(command, env=environment, check=False, capture_output=True, text=True).stdout
    step = re.search(r"(\+inv )?\+proj=vgridshift \S+ \+multiplier=(-?1)\b", pipeline)
    return step and int(step[2]) * (-1 if step[1] else 1)


def rise(row: sqlite3.Row) -> str:
    """A constant offset as metres of height. EPSG gives it along the target's axis."""
    [metres] = DATABASE.execute("select conv_factor from unit_of_measure where code = ?", [row["param1_uom_code"]])
    [axis] = DATABASE.execute(
        "select orientation from axis join vertical_crs v using (coordinate_system_auth_name, coordinate_system_code)"
        " where v.auth_name = 'EPSG' and v.code = ?",
        [row["target_crs_code"]],
    )
    return f"{row['param1_value'] * metres[0] * (-1 if axis[0] == 'down' else 1) + 0:.6g}"


def vertical() -> list[list[object]]:
    constant = OPERATIONS.format(table="other_transformation o", columns="", condition="method_code = 9616")
    rows = []
    for row in with_grids("'geoid_like', 'vgridshift'") + DATABASE.execute(constant).fetchall():
        source, target = (datum("vertical_crs", row[end]) for end in ("source_crs_code", "target_crs_code"))
        if target is None or source == target or row["auth_name"] not in ("EPSG", "PROJ"):
            continue
        if row["method_code"] == 9616:
            ends = ["offset", source, target, "", "", rise(row)]
        elif source:
            ends = ["offset", source, target, row["interpolation_crs_code"] or "", grid(row), sign(row)]
        else:
            # PROJ repeats the EGM2008 geoid for each realisation of WGS 84.
            kind = "copy" if str(row["code"]).startswith("WGS_84_G") else "geoid"
            ends = [kind, datum("geodetic_crs", row["source_crs_code"]), target, row["source_crs_code"], grid(row), -1]
        accuracy = "" if row["accuracy"] is None else f"{row['accuracy']:g}"
        rows.append([*ends, accuracy, area(row), row["name"].split(" (from ")[0]])
    return [row for row in rows if None not in row]


def horizontal() -> list[list[object]]:
    def ends(row: sqlite3.Row) -> list[int | None]:
        return [datum("geodetic_crs", row[end]) for end in ("source_crs_code", "target_crs_code")]

    def line(chain: list[sqlite3.Row]) -> list[object]:
        grids = " ".join(("-" if row["inverse_direction"] else "") + grid(row) for row in chain)
        accuracy = round(sum(row["accuracy"] or 0 for row in chain), 4)
        narrowest = min(chain, key=lambda row: row["north_lat"] - row["south_lat"])
        names = " + ".join(row["name"] for row in chain)
        return [ends(chain[0])[0], ends(chain[-1])[1], grids, f"{accuracy:g}", area(narrowest), names]

    rows = [row for row in with_grids("'hgridshift', 'gridshift'") if row["auth_name"] == "EPSG"]
    # The shifts from NAD83 to WGS 84 only repeat those to NAD83(HARN), and would gain little.
    rows = [row for row in rows if all(ends(row)) and row["accuracy"] is not None and ends(row) != [NAD83, WGS84]]
    chains = [[row] for row in rows]
    # NADCON 5 goes from each realisation to the next, with a series of grids for each region.
    links = [row for row in rows if row["method_code"] in NADCON5]
    latest = [[row] for row in links]
    while latest:
        latest = [
            [*chain, row]
            for chain, row in itertools.product(latest, links)
            if ends(chain[-1])[1] == ends(row)[0]
            and chain[-1]["proj_grid_name"].split("_")[-1] == row["proj_grid_name"].split("_")[-1]
        ]
        chains += latest
    chains.sort(key=lambda chain: (any(row["superseded"] for row in chain), sum(row["accuracy"] for row in chain)))
    return [line(chain) for chain in chains]


def write(name: str, columns: str, rows: list[list[object]]) -> None:
    [version] = DATABASE.execute("select value from metadata where key = 'EPSG.VERSION'").fetchone()
    lines = dict.fromkeys("\t".join(map(str, row)) for row in rows)
    head = f"# From EPSG {version} by scripts/grid-operations.py, best first: {columns}"
    (TABLES / name).write_text("\n".join([head, *lines, ""]), encoding="utf-8")


write(
    "vertical.tsv", "kind, two datums, the grid's CRS, grid, its sign or else metres, accuracy, area, name", vertical()
)
shifts = horizontal()
write("horizontal.tsv", "two datums, grids, accuracy, area, name", shifts)
pairs = sorted({(min(row[:2]), max(row[:2])) for row in shifts})
(TABLES / "pairs.txt").write_text("".join(f"{low} {high}\n" for low, high in pairs))
