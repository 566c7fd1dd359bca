import numpy as np
import polars as pl
import pytest
from support.tables import customers, same_partition, save

import coterie
from coterie.core.wording import InputError
from coterie.preprocess.readers import Ranks

AGREEMENT = [
    "Strongly disagree",
    "Disagree",
    "Neither agree nor disagree",
    "Agree",
    "Strongly agree",
]
TRUTH = np.arange(150) % 3


def described(grouping):
    return {column["name"]: column for column in grouping.summary["columns"]}


def ratings():
    noise = np.random.default_rng(0).normal(0, 0.5, (6, 150))
    means = np.array([[0, 2, 4], [4, 0, 2], [2, 4, 0]] * 2)[:, TRUTH]
    return {f"q{i}": own for i, own in enumerate((means + noise).round().clip(0, 4).astype(int))}


@pytest.mark.parametrize(
    "scale",
    [
        "|".join(AGREEMENT),
        "Very dissatisfied|Somewhat dissatisfied|Neutral|Satisfied|Very satisfied",
        "Not at all likely|Not very likely|Somewhat likely|Very likely|Extremely likely",
        "Strongly oppose|Oppose|Support",
        "Never|Rarely|Sometimes|Often|Always",
        "Never|Monthly|A few times a week|Daily",
        "Under 18|18-29|30 to 44|45-60|> 60",
        "$0 - $24,999|$25,000 - $49,999|$150,000+",
        "None|1-2 times|3-5 times|6 or more",
        "1 - Hate it|2|3|4 - Love it",
        "0|1|2|3|4 or more",
        "3-6 months|7-11 months|1-2 years",
        "Under 30 minutes|30 min - 1 hour|1-2 hours|2+ hours",
        "(-inf, 5]|(5, 10]|(10, 20.5]",
        "STRONGLY_DISAGREE|NEUTRAL|AGREE",
        "Disagree (1)|Neutral (2)|Agree (3)",
    ],
)
def test_scales_are_put_in_order(scale):
    steps = scale.split("|")
    assert list(Ranks.recognised([*sorted(steps), "Don't know"]).labels) == steps


@pytest.mark.parametrize(
    "values", ["North|South|East", "1 - North|2 - South|3 - East", "1-3|2-4|0-5", "Yes|No|Agree"]
)
def test_other_values_are_no_scale(values):
    assert Ranks.recognised(values.split("|")) is None


def test_words_give_what_their_numbers_give(tmp_path):
    words = pl.DataFrame({name: np.array(AGREEMENT)[own] for name, own in ratings().items()})
    grouping = coterie.fit_table(words, save=tmp_path / "m")
    numbers = coterie.fit_table(pl.DataFrame(ratings()))
    np.testing.assert_allclose(grouping.fit.matrix, numbers.fit.matrix, atol=1e-9)
    assert any("typically Strongly agree" in t.text for g in grouping.groups for t in g.traits)
    words[0, "q0"], words[1, "q0"] = "Don't know", "Purple"
    placed = coterie.load(tmp_path / "m").predict(words)
    assert placed["flag"][0] == "gap filled in q0"
    assert "not a number in q0" in placed["flag"][1]
    assert placed["cluster"][2:].to_list() == grouping.labels[2:].tolist()


def test_a_scale_can_be_given():
    frame = customers().with_columns(tier=pl.Series(["tin", "Gold", "iron"] * 50))
    preparer = coterie.TablePreparer(ordered={"Tier": ["tin", "iron", "gold"]}).fit(frame)
    tiers = preparer.transform(frame)[:3, list(preparer.get_feature_names_out()).index("tier")]
    assert tiers.argsort().tolist() == [0, 2, 1]
    with pytest.raises(InputError, match=r"leaves out 'iron' .* are 'Gold', 'iron' and 'tin'"):
        coterie.fit_table(frame, ordered={"tier": ["tin", "gold"]})


def test_tick_boxes_are_answers(tmp_path):
    ticks = {f"uses {i}": [f"App {i}" if k == i % 3 else None for k in TRUTH] for i in range(6)}
    grouping = coterie.fit_table(save(tmp_path / "t.csv", pl.DataFrame(ticks)))
    assert same_partition(grouping.labels, TRUTH)
    assert grouping.rows["flag"].is_null().all()


@pytest.mark.parametrize(
    ("separator", "option"), [(";", "Shop {}"), (", ", "Shop {}"), (",", "{}")]
)
def test_several_answers_in_a_cell(tmp_path, separator, option):
    rng = np.random.default_rng(0)
    picks = [1 + 4 * k + rng.choice(4, rng.integers(2, 5), replace=False) for k in TRUTH]
    frame = pl.DataFrame({"where": [separator.join(map(option.format, own)) for own in picks]})
    grouping = coterie.fit_table(frame, clusters=3, save=tmp_path / "m")
    assert same_partition(grouping.labels, TRUTH)
    assert grouping.groups[0].traits[0].text.startswith("where has ")
    assert same_partition(coterie.load(tmp_path / "m").predict(frame)["cluster"], TRUTH)


def test_commas_in_addresses_and_decimals_part_no_answers():
    towns = [f"Town {i % 12}, State {i % 3}" for i in range(150)]
    marks = [f"{i % 7},{i % 10}" if i else "late" for i in range(150)]
    preparer = coterie.TablePreparer().fit(pl.DataFrame({"town": towns, "mark": marks}))
    assert preparer.reasons_ == {"town": "12 values", "mark": "numbers"}


def test_a_closed_question_with_long_answers_is_a_category():
    why = [f"I chose it mainly because of reason number {k}" for k in TRUTH]
    assert coterie.TablePreparer().fit(pl.DataFrame({"why": why})).roles_["why"] == "category"


def test_a_question_that_was_not_asked_is_not_filled(tmp_path):
    asked = pl.Series(TRUTH > 0)
    frame = pl.DataFrame(ratings()).select(
        pl.when(asked).then(pl.all()), customer=pl.Series(np.where(asked, "Yes", "No"))
    )
    grouping = coterie.fit_table(frame, clusters=3, save=tmp_path / "m")
    assert same_partition(grouping.labels, TRUTH)
    assert "not asked if customer is No" in described(grouping)["q3"]["reason"]
    assert grouping.groups[grouping.labels[0]].medians["q3"] is None
    for rows in (grouping.rows, coterie.load(tmp_path / "m").predict(frame)):
        assert not rows["flag"].str.contains("gap").any()


def test_weights_count_in_shares_and_form_no_groups():
    frame = customers().with_columns(w=pl.Series(np.where(TRUTH == 2, 6.0, 1.0)))
    grouping = coterie.fit_table(frame, weight="w", clusters=3)
    assert same_partition(grouping.labels, TRUTH)
    assert "w" not in grouping.model.preparation.columns
    assert sorted(group.share for group in grouping.groups) == [0.125, 0.125, 0.75]
    frame[4, "w"] = -1
    with pytest.raises(InputError, match="row 5, column 'w': a weight is a number from 0 up"):
        coterie.fit_table(frame, weight="w")


@pytest.mark.parametrize(("name", "options"), [("Churn", {}), ("left", {"describe": "left"})])
def test_an_outcome_is_shown_and_not_needed(tmp_path, name, options):
    frame = customers().with_columns(pl.Series(name, np.where(np.arange(150) % 6, "No", "Yes")))
    grouping = coterie.fit_table(frame, use_categories=True, report=tmp_path / "r.html", **options)
    assert sorted(group.described[0].value for group in grouping.groups) == [0, 0, 0.5]
    assert f"{name} is Yes in 50%" in (tmp_path / "r.html").read_text(encoding="utf-8")
    assert same_partition(grouping.predict(customers())["cluster"], TRUTH)
