"""Finds the hooks and readers that no job of the sweep uses."""

import json
import re
import subprocess

# The hooks that need no job, by the reason.
UNTIMED = {
    "They only print, name, mark or delete": "list pipe rename flatten entry-weight stream-init cleanup_tmp",
    "They are `write` under a format's name": "las-write xyz-write parquet-write",
    "It is `point_raster_mask`, inverted": "vector-mask",
    "The time is a child recipe's, or rclone's": "pipeline cloud_push",
    "They need the National Map's catalogue": "tnm-policy tnm-wesm-coverage",
}


def gaps(swathe, jobs):
    def listed(kind):
        return json.loads(subprocess.check_output([swathe, kind, "list", "--json"]))

    scripts = " ".join(job.script or "" for job in jobs)
    used = {*re.findall(r'(?:pipe\(|"name": )"([\w-]+)', scripts), *" ".join(UNTIMED.values()).split()}
    missing = [hook for hook in listed("hooks") if used.isdisjoint(hook["names"])]
    # The reader of ASCII grids claims no extension, since an `.asc` is as often a table.
    endings = ((reader, reader["extensions"] or [".asc"]) for reader in listed("readers"))
    missing += [reader for reader, own in endings if not any(f'{ending}"' in scripts for ending in own)]
    return [own["names"][0] for own in missing]
