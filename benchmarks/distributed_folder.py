"""Cluster a folder of Parquet files that is larger than the workers' memory limits put together."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import dask.array as da
import numpy as np
import polars as pl
from dask import delayed
from distributed import Client, LocalCluster

from coterie.metrics import adjusted_rand_score

FEATURES, BLOBS, FILE_ROWS, FAR_ROWS, WORKERS = 8, 20, 200_000, 200, 2


def write_folder(folder, least_bytes):
    """Blobs, and one far-off cluster in the last file. Returns the bytes written."""
    rng, written, part = np.random.default_rng(0), 0, 0
    centers = np.vstack([rng.uniform(-10, 10, (BLOBS, FEATURES)), np.full(FEATURES, 100)])
    folder.mkdir()
    while written <= least_bytes:
        blobs = rng.integers(BLOBS, size=FILE_ROWS)
        rows = rng.normal(centers[blobs])
        file = folder / f"{part:05}.parquet"
        write_file(file, rows, blobs)
        written, part = written + file.stat().st_size, part + 1
    far, file = np.full(FAR_ROWS, BLOBS), folder / f"{part:05}.parquet"
    write_file(file, rng.normal(centers[far]), far)
    return written + file.stat().st_size


def write_file(file, rows, blobs):
    frame = pl.DataFrame(rows, [f"x{feature}" for feature in range(FEATURES)], orient="row")
    frame.with_columns(blob=blobs).write_parquet(file, compression="uncompressed")


def read_column(file, name):
    return pl.read_parquet(file, columns=[name])[name].to_numpy()


def column(folder, name):
    parts = []
    for file in sorted(folder.iterdir()):
        n_rows = pl.scan_parquet(file).select(pl.len()).collect().item()
        parts.append(da.from_delayed(delayed(read_column)(file, name), (n_rows,), np.int64))
    return da.concatenate(parts)


def peak_mib():
    """This process's own peak, which Linux reports in KiB."""
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) // 1024


def main():
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--worker-mib", type=int, default=900, help="each worker's limit")
    arguments.add_argument("--method", default="auto")
    options = arguments.parse_args()
    limit = options.worker_mib * 2**20
    with tempfile.TemporaryDirectory() as scratch:
        table, output = Path(scratch, "table"), Path(scratch, "grouped")
        size = write_folder(table, 1.1 * WORKERS * limit)
        cluster = LocalCluster(
            n_workers=WORKERS,
            threads_per_worker=1,
            memory_limit=limit,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        )
        with cluster, Client(cluster) as client:
            workers = set(client.nthreads())
            command = [sys.executable, "-m", "coterie.cli", "fit", table, "--ignore", "blob"]
            command += ["--method", options.method, "--scheduler", cluster.scheduler_address]
            command += ["-o", output, "--json"]
            summary = json.loads(subprocess.check_output(command))
            peaks, lost = client.run(peak_mib).values(), workers - set(client.nthreads())
            score = adjusted_rand_score(column(output, "blob"), column(output, "cluster"))
    results = {
        "Rows": f"{summary['n_rows']:,} of {FEATURES} features, in {summary['n_files']} files",
        "Folder": f"{size / 2**20:,.0f} MiB",
        "Workers' limits put together": f"{WORKERS * options.worker_mib:,} MiB",
        "Highest peak of a worker": f"{max(peaks):,} MiB",
        "Workers lost": len(lost),
        "Groups found": f"{summary['n_clusters']} of {BLOBS + 1}",
        "Smallest group": f"{summary['groups'][-1]['size']:,} rows (planted: {FAR_ROWS})",
        "ARI": f"{score:.4f}",
    }
    print(f"| Method | {options.method} |\n|---|---|")
    print("\n".join(f"| {name} | {value} |" for name, value in results.items()))


if __name__ == "__main__":
    main()
