"""The inputs of `scale.py`, and the answers that they must give: `scale_inputs.py FUNCTION [ARGUMENT...]`."""

import io
import json
import struct
import sys
from pathlib import Path

import laspy
import lazrs
import numpy as np
import rasterio
from rasterio.windows import Window

NODATA = -9999
WEST, SOUTH = 480_000, 4_870_000
PLOT_METRES, PLOT_POINTS = 400, 1_500_000
COUNTY, SWATH, SPACING = 40_000, 1_200, 4
RECORDS = 145_000_000
# Byte 2^32 is in record 143,165,564 or so, whatever the header's length.
KNOWN = [1, *range(143_165_400, 143_165_700), RECORDS - 1]


def cloud(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> laspy.LasData:
    """Ground points, from centimetres."""
    header = laspy.LasHeader(version="1.4", point_format=6)
    header.scales, header.offsets = [0.01] * 3, [WEST, SOUTH, 0]
    header.vlrs.append(laspy.vlrs.known.WktCoordinateSystemVlr(rasterio.CRS.from_epsg(26910).to_wkt()))
    header.global_encoding.wkt = True
    points = laspy.LasData(header, laspy.ScaleAwarePointRecord.zeros(len(x), header=header))
    points.X, points.Y, points.Z = x, y, z
    points.classification[:] = 2
    points.return_number[:] = points.number_of_returns[:] = 1
    points.update_header()
    return points


def plot() -> laspy.LasData:
    """Hills and trees, scanned back and forth. No point is on the edge of a cell."""
    random, along = np.random.default_rng(1), np.arange(PLOT_POINTS) / 1500
    x, y = np.abs(along % 2 - 1) * 399.6, along * 0.3996
    x, y = (((axis + random.uniform(0, 0.3, PLOT_POINTS)) * 50).astype("i4") * 2 + 1 for axis in (x, y))
    waves = np.sin(x * np.pi / 10_000) * np.cos(y * np.pi / 20_000)
    trees = np.maximum(1800 * np.sin(x / 400) * np.sin(y / 400), 0) * (random.random(PLOT_POINTS) < 0.6)
    points = cloud(x, y, (12_000 + 900 * waves + trees + random.normal(0, 4, PLOT_POINTS)).astype("i4"))
    points.intensity, points.gps_time = random.integers(40, 90, PLOT_POINTS), 3e5 + along / 100
    return points


def make_survey(name: str, across: str, down: str, label: str = "2") -> None:
    """Copies of the plot side by side. A LAZ chunk stores its first point raw, so it moves without recoding."""
    points, packed = plot(), io.BytesIO()
    points.classification[:] = int(label)
    points.write(packed, do_compress=True)
    packed.seek(0)
    header = laspy.LasHeader.read_from(packed)
    laszip = lazrs.LazVlr(header.vlrs.get("LasZipVlr")[0].record_data)
    packed.seek(header.offset_to_point_data)
    table = lazrs.read_chunk_table(packed, laszip)
    chunks = [packed.read(length) for _, length in table]
    steps, copies = np.array([int(across), int(down)]), int(across) * int(down)
    header.point_count, header.maxs = copies * PLOT_POINTS, header.maxs + [*(steps - 1) * PLOT_METRES, 0]
    header.number_of_points_by_return *= copies
    with open(name, "wb") as file:
        header.write_to(file, ensure_same_size=True)
        file.write(struct.pack("<q", file.tell() + 8 + copies * sum(map(len, chunks))))
        for step in np.ndindex(*steps):
            for chunk in chunks:
                moved = np.frombuffer(chunk, "<i4", 2) + np.array(step) * PLOT_METRES * 100
                file.write(moved.astype("<i4").tobytes() + chunk[8:])
        lazrs.write_chunk_table(file, table * copies, laszip)


def check_terrain(name: str) -> None:
    """The model follows the hills of `plot`, and not its trees."""
    with rasterio.open(name) as file:
        heights = file.read(1)
    y, x = np.ogrid[len(heights) - 0.5 : 0 : -1, 0.5 : heights.shape[1]]
    errors = heights - (120 + 9 * np.sin(x * np.pi / 100) * np.cos(y * np.pi / 200))
    assert np.sqrt(np.mean(errors**2)) < 0.1


def check_survey(name: str, across: str, down: str) -> None:
    points = plot()
    cells = (PLOT_METRES - 1 - points.Y // 100) * PLOT_METRES + points.X // 100
    counts, sums = (np.bincount(cells, weights, PLOT_METRES**2) for weights in (None, points.Z / 100))
    means = np.where(counts > 0, sums / np.maximum(counts, 1), NODATA).reshape(PLOT_METRES, -1)
    with rasterio.open(name) as dem:
        assert np.allclose(dem.read(1), np.tile(means, (int(down), int(across))), rtol=0, atol=2e-5)


def on_swath(column: np.ndarray, row: np.ndarray, width: int = SWATH) -> np.ndarray:
    return np.minimum(abs(column - row), abs(column + row - COUNTY)) < width // 2


def slope(column: np.ndarray, row: np.ndarray) -> np.ndarray:
    return 10_000 + column + 2 * row


def make_county(name: str) -> None:
    """Two swaths from corner to corner, in random order. Their sums take 1.4 GiB."""
    along = np.r_[0:COUNTY:SPACING, COUNTY - 1].astype("i4")
    rows, columns = (along[at] for at in np.nonzero(on_swath(along, along[:, None])))
    order = np.random.default_rng(1).permutation(len(rows))
    rows, columns = rows[order], columns[order]
    cloud(columns * 100 + 50, (COUNTY - rows) * 100 - 50, slope(columns, rows)).write(name, do_compress=False)


def check_county(name: str, filled: str = "") -> None:
    """Every cell of every eighth row of tiles."""
    with rasterio.open(name) as dem:
        assert dem.shape == (COUNTY, COUNTY) and len(dem.overviews(1)) == 8
        for top in [*range(0, COUNTY, 8 * 256), COUNTY - 256]:
            rows, columns = np.ogrid[top : top + 256, :COUNTY]
            is_column, is_row = ((at % SPACING == 0) | (at == COUNTY - 1) for at in (columns, rows))
            cells, want = dem.read(1, window=Window(0, top, COUNTY, 256)), (slope(columns, rows) / 100).astype("f4")
            has_point = on_swath(columns, rows) & is_column & is_row
            assert np.allclose(cells[has_point], want[has_point], rtol=2e-7)
            if filled:
                # A fill reaches 1,000 cells, which is 1,414 along a row.
                assert (cells[on_swath(columns, rows, SWATH + 2800)] != NODATA).all()
                assert (cells[~on_swath(columns, rows, SWATH + 2840)] == NODATA).all()
                assert abs(cells - want)[on_swath(columns, rows, SWATH - 40)].max() < 0.1
            else:
                assert (cells[~has_point] == NODATA).all()


def seabed(east: np.ndarray, north: np.ndarray) -> np.ndarray:
    return 120 + 5 * np.sin(east / 400) * np.cos(north / 500)


def make_sea(name: str) -> None:
    """Tracks 40 m apart over 6 km by 6 km, and cells of 50 m that are 3 m too high and stop 500 m short."""
    Path(name).mkdir()
    east, north = (axis.ravel() for axis in np.meshgrid(np.arange(3000.3, 9000, 3), np.arange(3000.3, 9000, 40)))
    points = cloud(*(np.round(values * 100).astype("i4") for values in (east, north, seabed(east, north))))
    points.write(f"{name}/soundings.laz")
    north, east = np.ogrid[9975:0:-50, 25:9500:50]
    place = rasterio.Affine(50, 0, WEST, 0, -50, SOUTH + 10_000)
    with rasterio.open(f"{name}/background.tif", "w", "GTiff", 190, 200, 1, "EPSG:26910", place, "float32") as file:
        file.write(seabed(east, north) + 3, 1)


def check_mosaic(name: str) -> None:
    """Down one strip, which crosses the soundings and misses the lidar."""
    with rasterio.open(name) as dem:
        assert dem.shape == (10_000, 10_000)
        z, source, _ = dem.read(window=Window(5000, 0, 600, 10_000))
        assert (dem.read(2, window=Window(9600, 0, 400, 10_000)) == 0).all()
    north, east = np.ogrid[9999.5:0:-1, 5000.5:5600]
    errors = z - seabed(east, north)
    assert (source[1100:6950] == 2).all() and abs(errors[1100:6950]).max() < 0.1
    assert (source[7400:] == 3).all() and abs(errors[7400:] - 3).max() < 0.05
    assert abs(np.diff(errors, axis=0)).max() < 0.1


def make_sparse(name: str) -> None:
    """Records of zeros, which the file system does not store, and a few others on both sides of 4 GiB."""
    places = np.arange(len(KNOWN))
    points = cloud(places * 100 + 50, places * 0 + 50, places * 100)
    header = points.header
    header.point_count, header.mins = RECORDS, header.offsets
    with open(name, "wb") as file:
        header.write_to(file)
        start = file.tell()
        assert start + 30 * KNOWN[1] < 2**32 < start + 30 * KNOWN[-2]
        for place, record in zip(KNOWN, points.points.array, strict=True):
            file.seek(start + 30 * place)
            file.write(record.tobytes())


def check_sparse(name: str) -> None:
    assert json.loads(Path(name).read_text()) == [RECORDS, [[place, z] for z, place in enumerate(KNOWN)]]


def make_tiles(name: str, count: str) -> None:
    """A row of files, each with 100 points in a cell of its own."""
    packed, ones = io.BytesIO(), np.ones(100, "i4")
    Path(name).mkdir()
    cloud(ones * 50, ones * 50, ones * 700).write(packed, do_compress=True)
    for tile in range(int(count)):
        with packed.getbuffer() as file:
            # The offset of x, and its bounds.
            struct.pack_into("<d", file, 155, WEST + tile)
            struct.pack_into("<2d", file, 179, *[WEST + tile + 0.5] * 2)
            Path(name, f"{tile:05}.laz").write_bytes(file)


def check_tiles(name: str, count: str) -> None:
    with rasterio.open(name) as dem:
        assert np.array_equal(dem.read(1), np.full((1, int(count)), 100))


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
