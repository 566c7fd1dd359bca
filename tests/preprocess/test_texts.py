"""Text, and columns of vectors."""

import os
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from support.business import SUBJECTS, tickets

import coterie
from coterie.metrics import adjusted_rand_score
from coterie.preprocess.terms import STEM, term_matrix, vocabulary

CHINESE = [
    "发票 退款 扣费 付款 账单 收据 价格",
    "密码 登录 锁定 重置 用户 邮箱 验证",
    "包裹 快递 物流 发货 延误 地址 仓库",
]


def test_text_is_used_where_there_is_nothing_else_and_groups_say_their_words():
    table, y = tickets()
    grouping = coterie.fit_table(table.with_row_index("id"))
    assert adjusted_rand_score(y, grouping.labels) == 1
    for group in grouping.groups:
        subject = SUBJECTS[y[grouping.labels == group.cluster][0]].split()
        assert len(group.traits) >= 3
        assert {trait.level for trait in group.traits} <= set(subject)


def test_chinese_needs_no_spaces():
    table, y = tickets(subjects=CHINESE, common=["请问", "我的", "今天", "谢谢"], space="")
    assert adjusted_rand_score(y, coterie.fit_table(table).labels) > 0.95


def test_text_joins_other_columns_only_when_asked():
    table, y = tickets()
    table = table.with_columns(minutes=np.random.default_rng(1).normal(30, 5, len(y)))
    assert coterie.fit_table(table).n_clusters == 1
    assert adjusted_rand_score(y, coterie.fit_table(table, text="message", clusters=3).labels) > 0.9


def test_a_saved_model_places_new_texts_and_holds_no_word_of_one_row(tmp_path):
    table, _ = tickets()
    table[0, "message"] += " zebediah zebe"
    table[1, "message"] += " zebedee"
    grouping = coterie.fit_table(table, save=tmp_path / "model.coterie")
    with zipfile.ZipFile(tmp_path / "model.coterie") as archive:
        assert not any(b"zebe" in archive.read(name) for name in archive.namelist())
    model = coterie.load(tmp_path / "model.coterie")
    assert model.predict(table)["cluster"].to_list() == grouping.labels.tolist()
    new = model.predict(pl.DataFrame({"message": ["REFUND my payment", "qwerty", None]}))
    assert new["cluster"].to_list() == [grouping.labels[0], None, None]


def test_the_words_are_scikit_learns():
    texts = tickets(40)[0]["message"].unique()
    terms, _ = vocabulary(texts)
    words = [term for term in terms if not term.endswith(STEM)]
    theirs = CountVectorizer(binary=True, min_df=2).fit(texts)
    assert sorted(words) == theirs.get_feature_names_out().tolist()
    ours = term_matrix(texts, tuple(sorted(words)))
    np.testing.assert_array_equal(ours.toarray(), theirs.transform(texts).toarray())


@pytest.mark.parametrize("kind", ["polars", "pandas", "parquet"])
def test_a_column_of_vectors_is_an_embedding(kind, tmp_path):
    rng, y = np.random.default_rng(0), np.arange(300) % 5
    vectors = (rng.normal(size=(5, 96))[y] + rng.normal(size=(300, 96))).astype(np.float32)
    table = pd.DataFrame({"vector": list(vectors)})
    table = table if kind == "pandas" else pl.DataFrame({"vector": vectors})
    if kind == "parquet":
        table.write_parquet(table := tmp_path / "rows.parquet")
    grouping = coterie.fit_table(table, save=tmp_path / "model.coterie")
    assert adjusted_rand_score(y, grouping.labels) == 1
    model = coterie.load(tmp_path / "model.coterie")
    assert list(model.predict(table)["cluster"]) == grouping.labels.tolist()
    with pytest.raises(ValueError, match="vectors of 96 numbers"):
        model.predict(pl.DataFrame({"vector": vectors[:, :5]}))


def test_a_model_that_cannot_be_had_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"cannot be had|`text` extra"):
        coterie.fit_table(tickets(30)[0], text_model=tmp_path)


@pytest.mark.skipif("COTERIE_TEXT_MODEL" not in os.environ, reason=".ci/release names a model")
def test_a_sentence_model_joins_texts_that_share_no_word(tmp_path):
    table, y = tickets()
    options = {"text_model": os.environ["COTERIE_TEXT_MODEL"], "save": tmp_path / "model.coterie"}
    grouping = coterie.fit_table(table, clusters=3, **options)
    assert adjusted_rand_score(y, grouping.labels) > 0.95
    new = pl.DataFrame({"message": ["I want money back", "Forgot passcode", "Package never came"]})
    placed = coterie.load(options["save"]).predict(new)
    assert placed["cluster"].to_list() == grouping.labels[:3].tolist()
