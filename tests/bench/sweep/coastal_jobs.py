"""The sweep's jobs for the hooks that Globato has."""

import math

from jobs import COG, gdal, hook, hooks, recipe


def beside_globato(sources, *chain, also=(), **keys):
    modules = [{"module": "file", "args": {"paths": source}} for source in sources]
    return recipe("Globato", [*sources, *also], modules, chain, **keys)


def disc(radius):
    """A polygon about the middle of the soundings."""
    ring = [
        [radius * math.cos(at * math.tau / 200) - 69.875, radius * math.sin(at * math.tau / 200) + 43.125]
        for at in range(200)
    ]
    return {"type": "Polygon", "coordinates": [ring + ring[:1]]}


def coastal_jobs(is_large):
    def filtered(*chain, sources=("soundings.xyz",), after=(), also=()):
        # Globato's interpolation fails unless the region's tag is in the name of its stack.
        stack = hook("multi_stack", res="1s", crs="EPSG:4326", output="out/%batch_name%_stack.tif")
        chain = [hook("set_srs", srs="EPSG:4326"), *chain, stack, *after]
        return beside_globato(sources, *chain, also=also, region=[-70, -69.75, 43, 43.25])

    def from_stack(name, also, **args):
        stream = hook("raster_stream", stream_type="raster", stage="collection")
        return filtered(after=[hook("focus_sink", target="multi_stack"), stream, hook(name, **args)], also=also)

    def beside_gdal(words, peer, **more):
        command = gdal(f"gdal raster {peer} -q {COG} -o out/dem.tif")
        return hooks("cells.tif", f"{words},output=out/dem.tif", peers={"GDAL": command}, **more)

    def copy(source, words, peer=None):
        """`peer` is what GDAL reads, with any options."""
        command = gdal(f"gdal_translate -q -of COG -co COMPRESS=DEFLATE -co PREDICTOR=YES {peer or source} out/dem.tif")
        return hooks(source, f"{words}output=out/dem.tif", peers={"GDAL": command})

    def on_cells(name, source="cells.tif", also=(), **args):
        return beside_globato([source], hook(name, output="out/dem.tif", stage="collection", **args), also=also)

    # The extent of cells.tif, and a box that leaves out a tenth on each side.
    side = 6000 if is_large else 700
    west, east, south, north = (corner + side * share // 10 for corner in (500_000, 5_000_000) for share in (1, 9))
    box, window = f"{west}/{east}/{south}/{north}", f"vrt://cells.tif?projwin={west},{north},{east},{south}"
    whole = f"500000 {5_000_000 + side} {500_000 + side} 5000000"
    shore = {"barrier": "shore.geojson", "res": "1s"}
    return {
        "outliers": filtered(hook("outlierz")),
        "land-mask": filtered(hook("point_raster_mask", **shore), also=["shore.geojson"]),
        "water": filtered(hook("water_surface_filter", **shore), also=["shore.geojson"]),
        "reference": filtered(hook("rq", reference="reference.tif", builder="grid"), also=["reference.tif"]),
        "weights": filtered(hook("dynamic-weight", source_field="z", method="inverse_squared", offset=1)),
        "claims": filtered(
            hook("set-entry", key="claim_priority", rules={"*.tif": 2, "*.xyz": 1}),
            hook("set-entry", key="claim_geometry", rules={"*.tif": disc(0.05), "*.xyz": disc(0.15)}),
            hook("spatial-claim"),
            hook("claim-grid-filter", res="1s"),
            sources=["reference.tif", "soundings.xyz"],
        ),
        "source-masks": filtered(
            hook("source-masks", res="1s", output="out/masks.vrt", vector_output="out/masks.gpkg")
        ),
        "provenance": filtered(
            hook("provenance", res="1s", output="out/bits.tif"),
            after=[hook("stack_provenance", output="out/kept.vrt", vector_output="out/kept.gpkg")],
        ),
        "tiers": from_stack(
            "ms_binary_cudem",
            ["shore.geojson"],
            barrier="shore.geojson",
            inland_decay_dist=0,
            steps=1,
            resolutions="1s/3s",
            weights=[0.5],
            output="out/dem.tif",
        ),
        "step-down": on_cells("ms_cudem", "stack.tif", resolutions="1s/3s", weights=[1, 0.25]),
        "blend": on_cells("ms_blend", "patch.tif"),
        "save-stack": copy("stack.tif", "raster_write:"),
        "to-cog": copy("cells.img", "format_cog:"),
        "tags": copy("cells.tif", "raster_metadata:tags=Project=Sweep,", "-mo Project=Sweep cells.tif"),
        "crop": copy("cells.tif", f"raster_crop:region={box},", window),
        "cut": copy("cells.tif", f"raster_cut:region={box},", f"-projwin {whole} {window}"),
        "raster-clip": beside_gdal(
            "raster_clip:barrier=zone.geojson", "clip -i cells.tif --like zone.geojson", also=["zone.geojson"]
        ),
        "limits": beside_gdal("raster_limits:max_z=750", "calc -i A=cells.tif --calc A>750?-9999:A"),
        "erosion": beside_gdal(
            "raster_morphology:kernel=5", "neighbors -i cells.tif --kernel equal --size 5 --method min"
        ),
        "sieve": beside_gdal("raster_sieve:size=10", "sieve -i cells.tif -s 10 -c"),
        "flats": on_cells("raster_flats"),
        "steeps": on_cells("raster_slope", max_val=0.8),
        "disagreement": on_cells(
            "raster_diff", also=["coarse.tif"], aux_path="coarse.tif", mode="filter", threshold=2.5
        ),
        "spikes": on_cells("raster_zscore"),
        "geoshade": on_cells("viz_geoshade", cmap="coastal_relief", z_min=500, z_max=900),
    }
