"""What questions and hints gain on numeric/ and the suite, and how true the advice to stop is.

python benchmarks/questions.py DATA [--only numeric|suite] [--set MODULE.CONSTANT=VALUE ...]

--set tries another value of a constant, such as active.settling.STEADY=0.8. --stopping chooses that
module's constants on half of the tables, and judges them on the other half.
"""

import importlib
from itertools import product

import numpy as np
from datasets import for_hints, numeric, parser, random_hints, suite
from sklearn.metrics import adjusted_rand_score

from coterie import ActiveSession, AutoCluster
from coterie.active import settling

QUESTIONS, CHANGED = 50, 0.8


def converse(one, flipped=0.0):
    """The scores after 0, 25 and 50 answers, and the session."""
    session, y = ActiveSession(one.X, n_jobs=1), one.references[0]
    rng = np.random.default_rng(list(one.name.encode()))  # so that each set has its own mistakes
    scores = [one.score(session.labels_)]
    for count in range(1, QUESTIONS + 1):
        if pair := session.ask():
            session.tell(*pair, (y[pair[0]] == y[pair[1]]) != (rng.random() < flipped))
        if count % 25 == 0:
            scores.append(one.score(session.labels_))
    return scores, session


def first_advice(session):
    """After how many answers it first advises to stop, and whether the groups change after that."""
    answers, last, found = session.answers_, session.labels_, (np.nan, np.nan)
    for count in range(len(answers)):
        session.restart(answers[:count])
        if session.settled_:
            found = count, adjusted_rand_score(session.labels_, last) < CHANGED
            break
    session.restart(answers)
    return found


def with_hints(one, count):
    hints = random_hints(one.references[0], count, seed=0)
    return one.score(AutoCluster(n_jobs=1).fit_predict(one.X, **hints))


def report(title, sets, stopping):
    scores, sessions = zip(*map(converse, sets), strict=True)
    print(f"{title}: 0, 25 and 50 questions: {np.mean(scores, axis=0).round(3)}", flush=True)
    counts, changed = np.array([first_advice(session) for session in sessions], float).T
    print(
        f"  advised to stop on {np.isfinite(counts).sum()} of {len(sets)}, after a median of "
        f"{np.nanmedian(counts):.0f} answers; the groups then changed on {np.nansum(changed):.0f}"
    )
    wrong = np.mean([converse(one, 0.1)[0][-1] for one in sets])
    print(f"  50 questions, one answer in ten wrong: {wrong:.3f}", flush=True)
    hinted = np.mean([[with_hints(one, n) for n in (25, 50, 100)] for one in sets], axis=0)
    print(f"  25, 50 and 100 random hints: {hinted.round(3)}")
    if stopping:
        cross_validate_stopping(sessions)


def cross_validate_stopping(sessions):
    """The rule that settles most tables while it is wrong at most once in fifteen."""
    rules, found = list(product((25, 30, 35), (0.95, 0.98))), []
    for settling.STEADY_ANSWERS, settling.STEADY in rules:
        found.append([first_advice(session)[1] for session in sessions])
    changed = np.array(found, float)
    for half in (0, 1):
        seen, unseen = changed[:, half::2], changed[:, 1 - half :: 2]
        settled = np.isfinite(seen).sum(axis=1)
        best = (settled * (15 * np.nansum(seen, axis=1) <= settled)).argmax()
        print(
            f"  {rules[best]}: on the other half {np.isfinite(unseen[best]).sum()} of "
            f"{unseen.shape[1]} settle, {np.nansum(unseen[best]):.0f} too soon"
        )


def set_constant(text):
    name, value = text.split("=")
    module, constant = name.rsplit(".", 1)
    module = importlib.import_module(f"coterie.{module}")
    setattr(module, constant, type(getattr(module, constant))(value))


if __name__ == "__main__":
    options = parser(__doc__.splitlines()[0])
    options.add_argument("--only", choices=["numeric", "suite"])
    options.add_argument("--set", action="append", type=set_constant)
    options.add_argument("--stopping", action="store_true")
    given = options.parse_args()
    if given.only != "suite":
        tables = [for_hints(one).standardised() for one in numeric(given.data)]
        report("numeric", tables, given.stopping)
    if given.only != "numeric":
        report("suite", [for_hints(one) for one in suite(given.data)], given.stopping)
