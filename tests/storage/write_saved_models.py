"""Write the saved files of the current format version.

Run this script when the version goes up. The files of released versions must stay as they are.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support.tables import customers

import coterie
from coterie.cluster.registry import METHODS
from coterie.storage.archive import FORMAT_VERSION

if __name__ == "__main__":
    for method in METHODS:
        path = Path(__file__).parent / "saved" / f"v{FORMAT_VERSION}-{method}.coterie"
        coterie.fit_table(customers(90), method=method, use_categories=method == "peaks", save=path)
