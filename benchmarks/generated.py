"""Seeded families of problems with known groups, to check rules away from the public sets."""

import numpy as np
from datasets import Dataset
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist


def _outline(rng, kind, n):
    """n rows of one shape, about 1 in radius."""
    t = rng.random(n)
    if kind == "blob":
        return rng.normal(size=(n, 2)) * [0.4, rng.uniform(0.15, 0.4)]
    if kind == "box":
        return rng.uniform(-1, 1, (n, 2)) * [1, rng.uniform(0.2, 1)]
    if kind == "disc":
        return np.c_[np.cos(2 * np.pi * t), np.sin(2 * np.pi * t)] * np.sqrt(rng.random((n, 1)))
    if kind == "wave":
        curve = np.c_[3 * t - 1.5, 0.5 * np.sin(t * rng.uniform(0, 9))]
    else:
        angle = t * np.pi * (2 if kind == "ring" else rng.uniform(0.7, 1.4))
        curve = 1.4 * np.c_[np.cos(angle), np.sin(angle)]
    return curve + rng.normal(size=(n, 2)) * rng.uniform(0.02, 0.1)


def shapes(seed):
    """Two to eight shapes in the plane, close but apart, sometimes over a thin background."""
    rng = np.random.default_rng([1, seed])
    kinds = rng.choice(["blob", "box", "disc", "wave", "ring", "arc"], rng.integers(1, 4))
    size, gap, parts = np.exp(rng.uniform(np.log(70), np.log(800))), rng.uniform(0.15, 0.5), []
    for _ in range(rng.integers(2, 9)):
        kind = rng.choice(kinds)
        rotation = np.linalg.qr(rng.normal(size=(2, 2)))[0]
        part = _outline(rng, kind, int(size * rng.uniform(0.5, 1.5))) @ rotation
        part *= rng.uniform(0.6, 1.4)
        step = rng.normal(size=2) * 0.03
        if parts:
            placed = KDTree(np.vstack(parts))
            while np.quantile(placed.query(part)[0], 0.02 if kind == "blob" else 0) < gap:
                part += step
        parts.append(part)
    X = np.vstack(parts)
    y = np.repeat(np.arange(1, len(parts) + 1), [len(part) for part in parts])
    background = int(len(X) * rng.choice([0, 0, 0.02, 0.08]))
    X = np.vstack([X, rng.uniform(X.min(axis=0), X.max(axis=0), (background, 2))])
    return Dataset(f"shapes/{seed}", X, [np.append(y, np.zeros(background, int))])


def blobs(seed):
    """Two to thirty Gaussians in two or three dimensions, from overlapping to well apart."""
    rng = np.random.default_rng([2, seed])
    k, d = int(np.exp(rng.uniform(np.log(2), np.log(31)))), rng.choice([2, 2, 3])
    spacing, size = rng.uniform(3.5, 7), np.exp(rng.uniform(np.log(40), np.log(300)))
    centres = [np.zeros(d)]
    while len(centres) < k:
        centre = centres[rng.integers(len(centres))] + rng.normal(size=d) * spacing
        if np.linalg.norm(centres - centre, axis=1).min() > spacing:
            centres.append(centre)
    y = np.repeat(np.arange(k), (size * rng.uniform(0.5, 1.5, k)).astype(int))
    stretch = np.eye(d) + rng.normal(size=(k, d, d)) * rng.choice([0, 0.2])
    X = np.array(centres)[y] + np.einsum("ij,ijk->ik", rng.normal(size=(len(y), d)), stretch[y])
    return Dataset(f"blobs/{seed}", X, [y + 1])


def overlapping(seed):
    """Two to ten Gaussians, round or long, that overlap or cross."""
    rng = np.random.default_rng([5, seed])
    k, d = rng.choice([2, 2, 3, 3, 4, 5, 7, 10]), rng.choice([2, 2, 2, 3])
    size, elongation = np.exp(rng.uniform(np.log(60), np.log(700))), rng.choice([0.2, 0.6, 1.1])
    centres = [np.zeros(d)]
    while len(centres) < k:
        centre = centres[rng.integers(len(centres))] + rng.normal(size=d) * 2.5
        if np.linalg.norm(centres - centre, axis=1).min() > 3.5 - 1.5 * elongation:
            centres.append(centre)
    y = np.repeat(np.arange(k), (size * rng.uniform(0.6, 1.4, k)).astype(int))
    lengths = np.exp(elongation * np.linspace(0.7, -1.3, d) * rng.uniform(0.5, 1.5, (k, 1)))
    stretch = lengths[:, :, None] * np.linalg.qr(rng.normal(size=(k, d, d)))[0]
    X = np.array(centres)[y] + np.einsum("ij,ijk->ik", rng.normal(size=(len(y), d)), stretch[y])
    return Dataset(f"overlapping/{seed}", X, [y + 1])


def crowded(seed):
    """Five to twenty-five clouds with heavy tails, which run into each other."""
    rng = np.random.default_rng([7, seed])
    k, spacing, freedom = rng.integers(5, 26), rng.uniform(3.5, 5), rng.uniform(4, 12)
    centres = [np.zeros(2)]
    while len(centres) < k:
        centre = centres[rng.integers(len(centres))] + rng.normal(size=2) * spacing
        if np.linalg.norm(centres - centre, axis=1).min() > spacing:
            centres.append(centre)
    y = np.repeat(np.arange(k), (rng.uniform(100, 300) * rng.uniform(0.7, 1.3, k)).astype(int))
    stretch = np.eye(2) + rng.normal(size=(k, 2, 2)) * 0.25
    scatter = np.einsum("ij,ijk->ik", rng.normal(size=(len(y), 2)), stretch[y])
    scatter /= np.sqrt(rng.chisquare(freedom, (len(y), 1)) / (freedom - 2))
    return Dataset(f"crowded/{seed}", np.array(centres)[y] + scatter, [y + 1])


def lone_shape(seed):
    """One group that is no Gaussian: a ring, an arc, a box, or a skewed or heavy-tailed cloud."""
    rng = np.random.default_rng([6, seed])
    kind, n = (
        ("ring", "arc", "wave", "box", "disc", "skewed", "heavy")[seed % 7],
        int(200 * 15 ** rng.random()),
    )
    if kind == "skewed":
        X = rng.lognormal(sigma=rng.uniform(0.3, 0.9), size=(n, 2))
    elif kind == "heavy":
        X = rng.standard_t(3, size=(n, 2))
    else:
        X = _outline(rng, kind, n) @ np.linalg.qr(rng.normal(size=(2, 2)))[0]
    return Dataset(f"{kind}/{seed}", X, [np.ones(n, int)])


TABLE_KINDS = ("plain", "wide", "skewed", "ordinal", "binary", "unbalanced", "heavy")


def table(seed, kinds=TABLE_KINDS):
    """Overlapping groups in a few hidden factors, seen through 5 to 64 standardised columns."""
    rng = np.random.default_rng([3, seed])
    kind = kinds[seed % len(kinds)]
    k = rng.choice([2, 2, 3, 3, 4, 5, 6, 8, 10])
    n = int(np.exp(rng.uniform(np.log(60 + 45 * k), np.log(2000))))
    d = rng.integers(30, 65) if kind == "wide" else int(np.exp(rng.uniform(np.log(5), np.log(30))))
    factors = min(d, rng.integers(2, 6) + k // 2)
    shares = rng.dirichlet(np.full(k, 1.2 if kind == "unbalanced" else 8)) + 0.02
    y = rng.choice(k, n, p=shares / shares.sum())
    centres = rng.normal(size=(k, factors))
    gaps = np.linalg.norm(centres[:, None] - centres, axis=2) + np.diag(np.full(k, np.inf))
    centres *= rng.uniform(3, 6) / np.median(gaps.min(axis=1))
    stretch = np.eye(factors) + rng.normal(size=(k, factors, factors)) * 0.4 / np.sqrt(factors)
    stretch *= rng.uniform(0.7, 1.3, (k, 1, 1))
    scatter = np.einsum("ij,ijk->ik", rng.normal(size=(n, factors)), stretch[y])
    if kind == "heavy":
        scatter /= np.sqrt(rng.chisquare(4, (n, 1)) / 3)
    loadings = rng.normal(size=(factors, d)) / np.sqrt(factors)
    loadings[:, factors:] *= rng.random(d - factors) > rng.uniform(0, 0.4)  # columns of noise
    X = (centres[y] + scatter) @ loadings + rng.normal(size=(n, d)) * rng.uniform(0.2, 0.9)
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    if kind == "skewed":
        X = np.exp(X * rng.uniform(0.1, 0.9, d))
    elif kind == "ordinal":
        X = np.round(X * 1.2 + rng.uniform(-1, 1, d)).clip(-2, 2)
    elif kind == "binary":
        X = np.where(rng.random(d) < rng.choice([0.4, 1]), rng.uniform(-0.8, 0.8, d) < X, X)
    return Dataset(f"{kind}/{seed}", X, [y + 1]).standardised()


def bystanders(seed):
    """Clear groups in two to five columns, beside as many that have nothing to do with them."""
    rng = np.random.default_rng([9, seed])
    k, d = rng.choice([2, 3, 4, 4, 5, 6, 8]), rng.integers(2, 6)
    n = int(np.exp(rng.uniform(np.log(80 * k), np.log(6000))))
    y, centres = rng.choice(k, n, p=rng.dirichlet(np.full(k, 10))), rng.normal(size=(k, d))
    centres *= rng.uniform(5, 10) / pdist(centres).min()
    draws = (
        lambda: rng.random(n),
        lambda: rng.integers(18, 90, n),
        lambda: rng.poisson(5, n),
        lambda: rng.lognormal(0, 0.7, n),
        lambda: rng.normal(size=n),
    )
    others = [draws[kind]() for kind in rng.integers(len(draws), size=rng.integers(2, 6))]
    X = np.column_stack([centres[y] + rng.normal(size=(n, d)), *others])
    return Dataset(f"bystanders/{seed}", X, [y + 1]).standardised()


def noise(seed):
    """One uniform or Gaussian cloud of 200 to 5,000 rows and 1 to 30 features."""
    rng = np.random.default_rng([4, seed])
    shape = int(200 * 25 ** rng.random()), rng.choice([1, 2, 2, 3, 4, 5, 8, 15, 30])
    X = rng.random(shape) if seed % 2 else rng.normal(size=shape)
    if seed % 4 == 2:
        X = X @ rng.normal(size=(shape[1], shape[1]))
    return Dataset(f"{'uniform' if seed % 2 else 'gaussian'}/{seed}", X, [np.ones(len(X), int)])


def easy_table(seed):
    """Two to eight Gaussians that lie well apart in 4 to 25 columns, some with few rows."""
    rng = np.random.default_rng([10, seed])
    k, d = rng.choice([2, 2, 3, 3, 4, 5, 8]), rng.choice([4, 5, 6, 8, 12, 25])
    y = rng.choice(k, rng.choice([25, 40, 70, 150]) * k, p=rng.dirichlet(np.full(k, 6)))
    centres = rng.normal(size=(k, d))
    centres *= rng.uniform(8, 14) / pdist(centres).min()
    return Dataset(f"easy/{seed}", centres[y] + rng.normal(size=(len(y), d)), [y + 1])


def embedded_shapes(seed):
    """Shapes, turned into six columns."""
    rng, one = np.random.default_rng([11, seed]), shapes(seed)
    X = one.X @ np.linalg.qr(rng.normal(size=(6, 2)))[0].T
    return one._replace(X=X + 0.005 * rng.normal(size=X.shape))


def other_units(seed):
    """Shapes whose two columns are in very different units."""
    one = shapes(seed)
    return one._replace(X=one.X * [1, 10 ** np.random.default_rng([12, seed]).uniform(1, 4)])


def cloud(seed):
    """One cloud of 50 to 2,000 rows: correlated, skewed, heavy-tailed, even, rated or counted."""
    rng = np.random.default_rng([13, seed])
    n, d = int(50 * 40 ** rng.random()), rng.choice([2, 4, 6, 9, 15, 30])
    Z = rng.normal(size=(n, d)) @ (np.eye(d) + rng.normal(size=(d, d)) * rng.uniform(0, 0.5))
    Z /= Z.std(axis=0)
    kinds = {
        "gaussian": Z,
        "skewed": np.exp(0.7 * Z),
        "heavy": Z / np.sqrt(rng.chisquare(4, (n, 1)) / 4),
        "even": rng.random((n, d)),
        "rated": np.round(1.2 * Z).clip(-2, 2),
        "counted": rng.poisson(3, (n, d)).astype(float),
    }
    kind = list(kinds)[seed % len(kinds)]
    return Dataset(f"{kind}/{seed}", kinds[kind], [np.ones(n, int)])


def small_group(seed):
    """Three large groups and a small one. Only as many rows of each as the small one has count."""
    rng = np.random.default_rng([14, seed])
    d, size = rng.integers(4, 10), rng.integers(10, 25)
    y = np.append(np.arange(900) % 3, np.full(size, 3))
    X = 9 * np.eye(4, d)[y] + rng.normal(size=(len(y), d))
    return Dataset(f"small/{seed}", X, [np.where(np.arange(len(y)) < 900 - 3 * size, 0, y + 1)])


def heavy_tails(seed):
    """One round cloud in the plane, with three degrees of freedom."""
    rng = np.random.default_rng([15, seed])
    X = rng.normal(size=(800, 2)) / np.sqrt(rng.chisquare(3, (800, 1)))
    return Dataset(f"heavy/{seed}", X, [np.ones(800, int)])


def questionnaire(seed):
    """Latent classes: each mostly gives its own answer to each closed question. One-hot."""
    rng = np.random.default_rng([16, seed])
    k, levels, n = rng.integers(2, 6), rng.integers(2, 5), rng.integers(300, 1200)
    y, count = rng.choice(k, n, p=rng.dirichlet(np.full(k, 8))), rng.integers(6, 16)
    usual, is_usual = rng.integers(levels, size=(k, count)), rng.random((n, count))
    answers = np.where(
        is_usual < rng.uniform(0.6, 0.9), usual[y], rng.integers(levels, size=(n, count))
    )
    return Dataset(f"questionnaire/{seed}", np.eye(levels)[answers].reshape(n, -1), [y + 1])
