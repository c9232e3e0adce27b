"""The seven bands of a stack, beside real Fetchez."""

import shutil
import subprocess

import fetchez
import numpy as np
import pytest
import rasterio
from fetchez.registry import HookRegistry, ModuleRegistry, ReaderRegistry


@pytest.fixture
def fetchez_stack(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for registry in (ModuleRegistry, HookRegistry, ReaderRegistry):
        registry.load_all()

    def run(folder, region, crs, inc, reproject, **stack):
        module = {"module": "local_fs", "args": {"path": [str(folder)], "ext": ".laz"}, "region_srs": crs}
        stream = fetchez.read(module, region=region)
        if reproject:
            stream.pipe("stream-reproject", dst_srs=crs)
        stream.pipe("points2pixels", x_inc=inc, y_inc=inc)
        stream.pipe("multi_stack", output="fetchez.tif", res=inc, crs=crs, **stack)
        for _ in stream:
            pass
        return next(tmp_path.rglob("fetchez_*[0-9].tif"))

    return run


def copies(paths, folder):
    folder.mkdir()
    for path in paths:
        shutil.copy(path, folder)
    return folder


def assert_same_stack(ours, theirs, total):
    with rasterio.open(ours) as a, rasterio.open(theirs) as b:
        assert (a.shape, a.crs, a.nodata, a.descriptions) == (b.shape, b.crs, b.nodata, b.descriptions)
        assert a.transform.almost_equals(b.transform, 1e-12)
        got, want = a.read(), b.read()
    assert np.array_equal(got[1], want[1])
    assert got[1][got[1] > 0].sum() == total
    # Fetchez rounds each height to float32 first, which shows in the mean and the deviation.
    np.testing.assert_allclose(got[:5], want[:5], rtol=0, atol=1e-4)
    np.testing.assert_allclose(got[5:], want[5:], rtol=2e-7)


def test_a_survey_in_feet_on_an_arc_second_grid(points, tmp_path, node, fetchez_stack):
    folder = copies([points / "autzen_trim.laz"], tmp_path / "in")
    region = [-123.075, -123.068, 44.049, 44.053]
    script = """
        const stream = read(folder, { ext: ".laz", region })
          .pipe("points2pixels", { x_inc: "1s", y_inc: "1s", want_sums: true })
          .pipe("multi_stack", { output: "final_dem.tif", overwrite: true });
        for await (const chunk of stream) {}
    """
    node(script, folder=folder, region=region)
    assert_same_stack(tmp_path / "final_dem.tif", fetchez_stack(folder, region, "EPSG:4326", "1s", True), 26_107)


@pytest.mark.parametrize("inc", [1, 0.3])
def test_adjoining_tiles_in_their_own_crs(points, tmp_path, node, fetchez_stack, inc):
    folder = copies(points.glob("test_data_77055_*"), tmp_path / "in")
    region = [770_550, 770_600, 6_277_500, 6_277_600]
    script = """
        const stream = read(folder, { region }).pipe("points2pixels", { x_inc: inc, y_inc: inc });
        const { summary } = await stream.pipe("multi_stack", { output: "ours.tif" }).run();
        (await import("node:fs")).writeFileSync("used", String(summary.pointsUsed));
    """
    node(script, folder=folder, region=region, inc=inc)
    theirs = fetchez_stack(folder, region, "EPSG:2154", inc, False)
    assert_same_stack(tmp_path / "ours.tif", theirs, int((tmp_path / "used").read_text()))


def test_a_stack_resumed_for_each_tile(points, tmp_path, swathe, fetchez_stack):
    region = [770_550, 770_600, 6_277_500, 6_277_600]
    words = ["-R", "/".join(map(str, region)), "--overwrite", "--hook"]
    for index, tile in enumerate(sorted(points.glob("test_data_77055_*"))):
        folder = copies([tile], tmp_path / f"in{index}")
        theirs = fetchez_stack(folder, region, "EPSG:2154", 1, False, state=str(tmp_path / "theirs.tif"))
        swathe("run", folder, *words, "multi_stack:res=1,output=ours.tif,state=ours.state,nodata=-9999")
    with rasterio.open(theirs) as file:
        total = file.read(2, masked=True).sum()
    assert_same_stack(tmp_path / "ours.tif", theirs, total)

    (state,) = tmp_path.rglob("theirs*.tif")
    before = state.read_bytes()
    with pytest.raises(subprocess.CalledProcessError):
        swathe("run", folder, *words, f"multi_stack:res=1,output=ours.tif,state={state},resume=false")
    assert state.read_bytes() == before
