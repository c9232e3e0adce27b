"""Archives that Python writes, and file hooks beside real Fetchez."""

import gzip
import hashlib
import io
import json
import os
import random
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

LONG = "deep/" + "é" * 90 + "/" + "n" * 120 + ".xyz"


def contents(seed, size):
    return random.Random(seed).randbytes(size // 2).hex().encode()


def write_zip(path, members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)


def write_tar(path, members, mode, layout):
    with tarfile.open(path, mode, format=layout, pax_headers={"comment": "global"}) as archive:
        for name, data in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(data)
            archive.addfile(header, io.BytesIO(data))


def audit(folder, *keys):
    entries = json.loads((folder / "audit.json").read_text().replace(str(folder), ""))
    return sorted([entry.get(key) for key in keys] for entry in entries)


def test_entries_and_checksums_equal_fetchezs(tmp_path, swathe, node):
    source = tmp_path / "source"
    source.mkdir()
    write_zip(source / "a.zip", {"a/": b"", "a/one.xyz": contents(1, 5_000_000), "a/empty": b"", "skip.me": b"x"})
    write_zip(source / "b.ZIP", {"stored ü.xyz": contents(2, 100_000)}, zipfile.ZIP_STORED)
    write_tar(source / "c.tar", {f"c/{LONG}": contents(3, 1_000)}, "w", tarfile.GNU_FORMAT)
    write_tar(source / "d.tar.gz", {f"d/{LONG}": contents(4, 512), "./d.xyz": b"1"}, "w:gz", tarfile.PAX_FORMAT)
    (source / "e.xyz.gz").write_bytes(gzip.compress(contents(5, 200_000)))
    (source / "plain.xyz").write_bytes(b"1 2 3")
    algorithms = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512", "sha3_256", "sha3_512"]
    hooks = [
        {"name": "extract", "args": {"members": ["*.xyz", "mpt"]}},
        *({"name": "checksum", "args": {"algo": algo}} for algo in algorithms),
        {"name": "audit"},
        # Fetchez cannot write an audit of what `exec` has made.
        {"name": "exec", "args": {"cmd": "cp {file} {output}", "output": {"extension": "txt"}, "stage": "post"}},
    ]
    paths = [f"in/{path.name}" for path in sorted(source.iterdir())]
    modules = [{"module": "file", "args": {"paths": paths}}]
    (tmp_path / "r.yaml").write_text(json.dumps({"project": {"name": "r"}, "modules": modules, "global_hooks": hooks}))
    fetchez = [Path(sys.executable).with_name("fetchez"), "run", "r.yaml"]
    results = []
    for run in (
        lambda: subprocess.check_call(fetchez, cwd=tmp_path, env=os.environ | {"HOME": str(tmp_path)}),
        lambda: swathe("run", "r.yaml"),
        lambda: node('await (await import(url)).run("r.yaml")', url=Path(__file__).parents[2] / "pkg/dist/node.js"),
    ):
        shutil.copytree(source, tmp_path / "in")
        run()
        hashes = [f"{algo}_hash" for algo in algorithms]
        files = {path: path.stat().st_size for path in (tmp_path / "in").rglob("[!.]*") if path.is_file()}
        results.append((audit(tmp_path, "dst_fn", "src_fn", "status", "local_size", *hashes), files))
        shutil.rmtree(tmp_path / "in")
    assert len(results[0][0]) == 8
    assert results[1] == results[0]
    assert results[2] == results[0]


class Pipe(io.BytesIO):
    """Makes `zipfile` put each member's sizes after its data."""

    def seek(self, *_):
        raise OSError


@pytest.mark.parametrize("form", ["zip64", "streamed", "prefixed", "commented", "cp437"])
def test_forms_of_zip(tmp_path, swathe, monkeypatch, form):
    # Their directory is longer than the first read of the file's end.
    members = {f"{index:0100}_zz_": contents(index, 100) for index in range(1_000)}
    if form == "zip64":
        monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    file = Pipe() if form == "streamed" else io.BytesIO()
    write_zip(file, members)
    data = file.getvalue()
    data = {
        "prefixed": b"#!/bin/sh\n" * 100 + data,
        "commented": data[:-2] + b"\xff\xff" + b"x" * 0xFFFF,
        "cp437": data.replace(b"_zz_", b"\x80\x82\xc0\xfe"),
    }.get(form, data)
    (tmp_path / "a.zip").write_bytes(data)
    swathe("run", "a.zip", "--hook", "unzip", "--hook", "checksum", "--hook", "audit")
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        want = [[f"/{name}", hashlib.md5(archive.read(name)).hexdigest()] for name in archive.namelist()]
    assert audit(tmp_path, "dst_fn", "md5_hash") == want


def test_another_method_is_refused(tmp_path, swathe, capfd):
    write_zip(tmp_path / "a.zip", {"a": b"a"}, zipfile.ZIP_BZIP2)
    with pytest.raises(subprocess.CalledProcessError):
        swathe("run", "a.zip", "--hook", "unzip")
    assert "only deflate" in capfd.readouterr().err
