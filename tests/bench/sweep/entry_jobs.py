"""The sweep's jobs for the hooks that take whole entries, mostly on many small files beside Fetchez."""

from dataclasses import replace

from jobs import hook, hooks, recipe


def entry_jobs(server, is_large):
    def on_zips(*chain):
        return recipe("Fetchez", ["zips"], [{"module": "local_fs", "args": {"path": ["zips"], "ext": ".zip"}}], chain)

    def on_tiles(ending, *chain):
        """Nothing is downloaded."""
        urls = [f"{server}/tiles/{index}.{ending}" for index in range(300 if is_large else 2)]
        listing = hook("inventory", output="out/tiles.geojson", stage="manifest")
        modules = [{"module": "url_fetcher", "args": {"url": url}} for url in urls]
        return recipe("Fetchez", ["tiles"], modules, [*chain, listing, hook("dryrun")])

    return {
        "archives": on_zips(hook("unzip"), hook("checksum", algo="sha256"), hook("audit")),
        "untar": hooks("soundings.tgz", "unzip", peers={"tar": "tar xzf soundings.tgz".split()}),
        "entries": on_zips(
            hook("set-weight", default=2),
            hook("set-srs", srs="EPSG:4326"),
            hook("set-datatype", data_type="xyz"),
            hook("set-entry", key="year", rules={"*1.zip": 2021, "*2.zip": 2022}, default=2020),
            hook("filename-filter", exclude="9.zip"),
            hook("enrich"),
            hook("sidecar"),
            hook("stash-entries", key="all"),
            hook("restore-entries", key="all"),
            hook("transfer-log", file="out/log.txt"),
            hook("inventory", output="out/entries.csv"),
        ),
        "copies": on_zips(
            hook("localize-cache", target_dir="out/cache"), hook("copy-artifact", target_dir="out/copies")
        ),
        "exec": replace(on_zips(hook("exec", cmd="cksum {file}")), in_browser=False),
        "footprints": on_tiles("tif", hook("remote_raster_footprint"), hook("spatial_cull", sort_by="url")),
        "outlines": on_tiles("shp.zip", hook("remote_archive_footprint")),
    }
