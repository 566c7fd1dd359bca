"""The suite score and the other mean adjusted Rand indices, each beside its target.

"Held out" is every third set by name. docs/benchmarks.md says how far it is unseen.
"""

import generated
import numpy as np
from datasets import for_hints, load, parser, random_hints, real_tables, suite

from coterie import ActiveSession, AutoCluster, BayesianDensityPeaks, DensityPeaks
from coterie.metrics import clustering_accuracy, contingency_matrix, pair_f_score

FRESH = 10_000  # no seed from here on was used in tuning


def show(title, sets, scores, held_out, target=None):
    scores, held = np.array(scores), np.array([one.name in held_out for one in sets])
    tail = f" (held out {scores[held].mean():.3f})" if held.any() else ""
    print(
        f"{title}: {scores.mean():.3f}{tail}" + (f", target {target}" if target else ""), flush=True
    )


def told_nothing(model, sets):
    return [one.score(model().fit_predict(one.X)) for one in sets]


def with_random_hints(one, count):
    model = AutoCluster().fit(one.X, **random_hints(one.references[0], count, seed=0))
    assert not model.broken_hints_
    return one.score(model.labels_)


def with_questions(one, flipped=0.0):
    """The score after 0, 25 and 50 answers."""
    session, y, rng, scores = ActiveSession(one.X), one.references[0], np.random.default_rng(0), []
    for asked in range(51):
        if asked % 25 == 0:
            scores.append(one.score(session.labels_))
        if pair := session.ask():
            session.tell(*pair, (y[pair[0]] == y[pair[1]]) != (rng.random() < flipped))
    return scores


def errors_among_least_confident(one):
    """(errors in the least confident tenth, all errors). An error is a row outside the class
    that most of its cluster has, under the reference that fits best.
    """
    model = AutoCluster().fit(one.X)
    y = max(one.references, key=lambda y: clustering_accuracy(y[y > 0], model.labels_[y > 0]))
    known = y > 0
    classes, labels = (np.unique(v[known], return_inverse=True)[1] for v in (y, model.labels_))
    wrong = contingency_matrix(classes, labels).argmax(axis=0)[labels] != classes
    # Ties are broken at random, so that the order of the file gives nothing away.
    order = np.lexsort((np.random.default_rng(0).random(len(wrong)), model.confidence_[known]))
    return wrong[order[: len(order) // 10]].sum(), wrong.sum()


def peaks(data, sets, tables, held_out):
    show("DensityPeaks, suite", sets, told_nothing(DensityPeaks, sets), held_out, 0.76)
    for name, target in {"aggregation": 0.98, "flame": 0.97, "jain": 0.78, "spiral": 0.99}.items():
        one = load(data, f"sipu/{name}")
        labels = BayesianDensityPeaks(int(one.references[0].max())).fit_predict(one.X)
        score = pair_f_score(one.references[0], labels)
        print(f"BayesianDensityPeaks told k, pairwise F on {name}: {score:.3f}, target {target}")


def auto(data, sets, tables, held_out):
    show("AutoCluster, real tables", tables, told_nothing(AutoCluster, tables), held_out, 0.5)
    show("AutoCluster, suite", sets, told_nothing(AutoCluster, sets), held_out, 0.83)
    families = {
        "shapes": [generated.shapes(FRESH + i) for i in range(60)],
        "crowded clouds": [generated.crowded(FRESH + i) for i in range(40)],
        "groups beside idle columns": [generated.bystanders(FRESH + i) for i in range(60)],
        "tables": [generated.table(FRESH + i) for i in range(70)],
        "ordinal tables (held out)": [generated.table(FRESH + i, ["ordinal"]) for i in range(30)],
    }
    for name, family in families.items():
        show(f"AutoCluster, generated {name}", family, told_nothing(AutoCluster, family), ())
    for model in (DensityPeaks, AutoCluster):
        single = [model().fit(generated.noise(FRESH + i).X).n_clusters_ == 1 for i in range(300)]
        print(f"{model.__name__}, noise that gives one cluster: {np.mean(single):.1%}, target 95%")
    counts = np.array([errors_among_least_confident(one) for one in sets])
    some = counts[counts[:, 1] > 0]
    print(
        f"Errors in the least confident tenth: {np.mean(some[:, 0] / some[:, 1]):.0%} in the mean "
        f"set that has any, {counts[:, 0].sum() / counts[:, 1].sum():.0%} of all"
    )


def hints(data, sets, tables, held_out):
    targets = {"suite": (0.87, 0.84, 0.88), "real tables": (None, None, None)}
    for title, group in {"suite": sets, "real tables": tables}.items():
        group = [for_hints(one) for one in group]
        for count, target in ((25, None), (50, None), (100, targets[title][0])):
            scores = [with_random_hints(one, count) for one in group]
            show(f"{title}, {count} random hints", group, scores, held_out, target)
        asked = np.array([with_questions(one) for one in group]).T
        for count, scores, target in zip(
            (0, 25, 50), asked, (None, *targets[title][1:]), strict=True
        ):
            show(f"{title}, {count} questions", group, scores, held_out, target)
        scores = [with_questions(one, 0.1)[2] for one in group]
        show(f"{title}, 50 questions, one answer in ten flipped", group, scores, held_out)


def main():
    parts = {part.__name__: part for part in (peaks, auto, hints)}
    arguments = parser(__doc__)
    arguments.add_argument("--only", choices=parts)
    options = arguments.parse_args()
    sets, tables = suite(options.data), real_tables(options.data)
    held_out = {one.name for one in sets[2::3]}
    for name in [options.only] if options.only else parts:
        parts[name](options.data, sets, tables, held_out)


if __name__ == "__main__":
    main()
