"""Find the groups in a table without being told how many there are."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from coterie.active.session import ActiveSession as ActiveSession
    from coterie.estimators.affinity import AffinityPropagation as AffinityPropagation
    from coterie.estimators.auto import AutoCluster as AutoCluster
    from coterie.estimators.fuzzy import AFCC as AFCC
    from coterie.estimators.fuzzy import MSCAPC as MSCAPC
    from coterie.estimators.fuzzy import SCAPC as SCAPC
    from coterie.estimators.fuzzy import CompetitiveAgglomeration as CompetitiveAgglomeration
    from coterie.estimators.fuzzy import FuzzyCMeans as FuzzyCMeans
    from coterie.estimators.peaks import BayesianDensityPeaks as BayesianDensityPeaks
    from coterie.estimators.peaks import DensityPeaks as DensityPeaks
    from coterie.estimators.preparer import TablePreparer as TablePreparer
    from coterie.grouping import Grouping as Grouping
    from coterie.pipeline import fit_table as fit_table
    from coterie.storage.archive import load as load

# Names load on first use, because Numba and scikit-learn take over a second to import.
_HOMES = {
    "Grouping": "grouping",
    "TablePreparer": "estimators.preparer",
    "fit_table": "pipeline",
    "load": "storage.archive",
    "AffinityPropagation": "estimators.affinity",
    "AFCC": "estimators.fuzzy",
    "MSCAPC": "estimators.fuzzy",
    "SCAPC": "estimators.fuzzy",
    "CompetitiveAgglomeration": "estimators.fuzzy",
    "FuzzyCMeans": "estimators.fuzzy",
    "BayesianDensityPeaks": "estimators.peaks",
    "ActiveSession": "active.session",
    "AutoCluster": "estimators.auto",
    "DensityPeaks": "estimators.peaks",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"coterie.{_HOMES[name]}"), name)
    if name in ("metrics", "plot"):
        return import_module(f"coterie.{name}")
    raise AttributeError(f"module 'coterie' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
