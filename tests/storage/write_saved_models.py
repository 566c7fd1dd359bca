"""Add the saved models that the current format version lacks, and record what they predict.

Run it when the version goes up. Files that exist stay as their release wrote them.
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.saved_models import new_rows, shoppers, with_rare_cluster
from support.tables import customers

import coterie
from coterie.cli import main
from coterie.cluster.registry import METHODS
from coterie.storage.schema import FORMAT_VERSION

SAVED = Path(__file__).parent / "saved"
CASES = {method: (customers(90), f"--method {method}") for method in METHODS} | {
    "peaks": (customers(90), "--method peaks --use-categories"),
    "shoppers-categories": (shoppers(300), "--use-categories"),
    "shoppers-only-categories": (shoppers(300)[:, 3:], ""),
    "shoppers-cosine": (shoppers(300), "--method affinity --metric cosine --clusters 3"),
    "shoppers-mahalanobis": (shoppers(150), "--method peaks --metric mahalanobis --clusters 3"),
    "shoppers-folder": (shoppers(900), "--use-categories"),
    "shoppers-folder-mscapc": (shoppers(900), "--method mscapc"),
    "rare": (with_rare_cluster(9000), ""),
}

if __name__ == "__main__":
    for name, (table, options) in CASES.items():
        model = SAVED / f"v{FORMAT_VERSION}-{name}.coterie"
        if not model.exists():
            with tempfile.TemporaryDirectory() as folder:
                table.write_parquet(file := Path(folder, "table.parquet"))
                source = folder if "folder" in name else str(file)
                main(["fit", source, "--save", str(model), *options.split()], standalone_mode=False)
        if not model.with_suffix(".csv").exists():
            placed = coterie.load(model).predict(new_rows(name))
            placed[:, -4:].write_csv(model.with_suffix(".csv"))
