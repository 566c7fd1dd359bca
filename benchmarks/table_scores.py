"""The table score on numeric/, and the mixed score on mixed/, free and told the number of classes.

python benchmarks/table_scores.py DATA [--only numeric|mixed] [--method NAME] [--matrix]
"""

import numpy as np
import polars as pl
from datasets import mixed, numeric, parser
from sklearn.metrics import adjusted_rand_score

import coterie


def score(table, classes, **options):
    """A refusal scores 0."""
    try:
        return adjusted_rand_score(classes, coterie.fit_table(table, **options).labels)
    except ValueError as error:
        print(f"Refused: {error}")
        return 0.0


def numeric_terms(arguments):
    for one in numeric(arguments.data):
        terms = [score(pl.DataFrame(one.X, orient="row"), *one.references, method=arguments.method)]
        if arguments.matrix:
            terms.append(one.score(coterie.AutoCluster().fit_predict(one.standardised().X)))
        yield one.name, terms


def mixed_terms(arguments):
    options = {"ignore": "class", "method": arguments.method}
    for file, classes in mixed(arguments.data):
        told = (None, int(classes.max()))
        yield file.stem, [score(file, classes, clusters=k, **options) for k in told]


def show(titles, rows):
    print(f"\n| Table | {' | '.join(titles)} |\n" + "|---" * (len(titles) + 1) + "|")
    found = []
    for name, terms in rows:
        found.append(terms)
        print(f"| {name} | {' | '.join(f'{term:.3f}' for term in terms)} |", flush=True)
    print(f"| Mean | {' | '.join(f'{mean:.3f}' for mean in np.mean(found, axis=0))} |")


if __name__ == "__main__":
    options = parser(__doc__.splitlines()[0])
    options.add_argument("--only", choices=["numeric", "mixed"])
    options.add_argument("--method", default="auto")
    options.add_argument("--matrix", action="store_true", help="add AutoCluster's matrix score")
    given = options.parse_args()
    if given.only != "mixed":
        show(["Table score", *["Matrix score"] * given.matrix], numeric_terms(given))
    if given.only != "numeric":
        show(["Mixed score", "Told the number"], mixed_terms(given))
