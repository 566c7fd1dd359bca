"""Run the three papers' experiments, and write the tables and figures of docs/papers.md."""

import warnings

import datasets
import papers_affinity
import papers_fuzzy
import papers_peaks
from sklearn.exceptions import ConvergenceWarning

from coterie.estimators.hinted import BrokenHintsWarning

PAPERS = {"fuzzy": papers_fuzzy, "affinity": papers_affinity, "peaks": papers_peaks}


def main():
    arguments = datasets.parser(__doc__)
    arguments.add_argument("--only", choices=list(PAPERS))
    options = arguments.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    warnings.simplefilter("ignore", BrokenHintsWarning)
    for name, paper in PAPERS.items():
        if options.only in (None, name):
            paper.reproduce(options.data)


if __name__ == "__main__":
    main()
