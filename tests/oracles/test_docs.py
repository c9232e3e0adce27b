"""Every `sh` and `js` example in the docs runs, each in a fresh folder of the files that examples name.

A `yaml` example whose first line is `# PATH` is saved there for the examples of its page. `console` examples need
a provider or the whole toolchain, and are not run.
"""

import functools
import gzip
import http.server
import json
import os
import re
import shutil
import subprocess
import threading

import geopandas
import h5py
import laspy
import numpy as np
import pytest
from conftest import BINARY, ROOT
from test_hdf5_grids import SYSTEM, bag, netcdf

FENCE = re.compile(r"^```(\w+)\n(.*?)^```$", re.M | re.S)
PAGES = {path.name: FENCE.findall(path.read_text()) for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
EXAMPLES = [
    pytest.param(page, kind, code, id=f"{page}-{number}")
    for page, blocks in PAGES.items()
    for number, (kind, code) in enumerate(blocks)
    if kind in ("sh", "js")
]


class Server(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        item = {
            "type": "Feature",
            "id": "a",
            "assets": {"data": {"href": f"http://{self.headers['host']}/terrain.tif"}},
        }
        if self.path.startswith("/stac"):
            links = [{"rel": "search", "href": "/stac/search"}]
            body = json.dumps({"type": "FeatureCollection", "features": [item], "links": links})
        elif "list-type" in self.path:
            body = "<ListBucketResult><Contents><Key>tiles/a.laz</Key></Contents></ListBucketResult>"
        else:
            return super().do_GET()
        self.rfile.read(int(self.headers.get("content-length", 0)))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body.encode())

    do_POST = do_GET


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder, survey = tmp_path_factory.mktemp("docs"), ROOT / "examples/survey.laz"
    shutil.copytree(ROOT / "examples", folder / "examples")
    for name in ["tile.laz", "tiles/a.laz", "bucket/tiles/a.laz", "tree/ept-data/0-0-0-0.laz"]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(survey, folder / name)
    for words in ["convert tile.laz -o lidar.copc.laz", "grid tile.laz -o terrain.tif --inc 1"]:
        subprocess.check_call([BINARY, *words.split()], cwd=folder)

    las = laspy.read(survey)
    box = [494000, 4877000, 0, 494200, 4877200, 200]
    schema = [{"name": name, "type": "signed", "size": 4, "scale": 0.01} for name in "XYZ"]
    ept = {"bounds": box, "boundsConforming": box, "points": len(las), "span": 128, "schema": schema}
    random = np.random.default_rng(1).random
    x, y, z = -123.08 + 0.01 * random(99), 44.04 + 0.01 * random(99), 100 * random(99)
    rows = lambda line, *columns: "".join(line.format(*row) for row in zip(*columns, strict=True))  # noqa: E731
    ring = [[-123.08, 44.04], [-123.07, 44.04], [-123.07, 44.05], [-123.08, 44.05], [-123.08, 44.04]]
    zone = {"type": "Feature", "properties": {"name": "hill"}, "geometry": {"type": "Polygon", "coordinates": [ring]}}
    for name, text in {
        "tree/ept.json": json.dumps({**ept, "dataType": "laszip", "hierarchyType": "json"}),
        "tree/ept-hierarchy/0-0-0-0.json": json.dumps({"0-0-0-0": len(las)}),
        "site.geojson": json.dumps({"type": "FeatureCollection", "features": [zone]}),
        "sites.csv": "name,lon,lat\nhill,-123.074,44.0468\n",
        "soundings.csv": "lon,lat,depth\n" + rows("{},{},{}\n", x, y, z),
        "trees.csv": "lon,lat,z,species\n" + rows("{},{},{},oak\n", x, y, z),
        "soundings.xyz": rows("{} {} {}\n", x, y, z),
        "soundings.dat": rows("{} {} {}\n", las.y[:99], las.x[:99], z),
    }.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    geopandas.read_file(folder / "site.geojson").assign(cover=40.5).to_file(folder / "plots.gpkg")
    (folder / "survey.txt.gz").write_bytes(gzip.compress(rows("7 {} {} {}\n", las.y[:99], las.x[:99], z).encode()))

    photons = {"lon_ph": x, "lat_ph": y, "h_ph": z, "signal_conf_ph": np.full((99, 5), 4, "i1")}
    segments = {"longitude": x, "latitude": y, "terrain/h_te_best_fit": z}
    for name, groups, datasets in [
        ("survey.h5", ["line1"], {"east": x, "north": y, "up": z}),
        ("ATL03.h5", ["gt1l/heights"], photons),
        ("ATL08.h5", ["gt1l/land_segments", "gt2l/land_segments"], segments),
    ]:
        with h5py.File(folder / name, "w") as file:
            for group in groups:
                file.update({f"{group}/{key}": values for key, values in datasets.items()})
                file[group.split("/")[0]].attrs["atlas_beam_type"] = np.bytes_("strong")
    bag(folder / "H12345.bag", random((9, 9)), (2, 2), "500016,4000016", SYSTEM.format(32610))
    degrees = {"lat": np.arange(44.05, 46, 0.1), "lon": np.arange(-124.95, -123, 0.1)}
    with h5py.File(netcdf(folder / "gebco.nc", degrees, random((20, 20))), "a") as file:
        file.move("field", "elevation")

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Server, directory=folder))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield folder, f"http://127.0.0.1:{server.server_port}"
    server.shutdown()


@pytest.mark.parametrize(("page", "kind", "code"), EXAMPLES)
def test_example(files, tmp_path, page, kind, code):
    folder, url = files
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    for name, text in PAGES[page] + PAGES["recipes.md"]:
        if name == "yaml" and text.startswith("# "):
            path = tmp_path / text.splitlines()[0].removeprefix("# ").removeprefix("~/")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
    (tmp_path / "node_modules").mkdir()
    (tmp_path / "node_modules/swathe").symlink_to(ROOT)
    bin_path = ROOT / json.loads((ROOT / "package.json").read_text())["bin"]["swathe"]
    programs = (
        f'swathe() {{ "{BINARY}" "$@"; }}; cargo() {{ mkdir -p target; ln -s "{BINARY.parent}" target/release; }};'
        f'npx() {{ node "{bin_path}" "${{@:2}}"; }};'
    )
    command = {
        "sh": ["bash", "-ec", programs + code],
        "js": ["node", "--input-type=module", "-e", 'Object.assign(globalThis, await import("swathe"));' + code],
    }[kind]
    command[-1] = command[-1].replace("https://example.org", url)
    settings = {"HOME": str(tmp_path), "SWATHE_OFFLINE": "1", "SWATHE_S3_ENDPOINT": url, "TOKEN": "token"}
    subprocess.run(command, cwd=tmp_path, env={"PATH": os.environ["PATH"], **settings}, check=True, timeout=120)
