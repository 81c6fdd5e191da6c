"""The search over all meetings."""

import pytest

from transcriber_tasks.review.search import Index

NEW = """# Transcript: new.mp3

- **Model**: secret

---

## Hiring plans

[00:01] Anna: What did we say about the weather? We did.

[00:09] Boris: We decided to cut the budgets. <!-- secret --> ~~secret~~

[00:20] Anna: The Café’s t-shirts, 3.5 of them.

[00:30] 李: 我们讨论了预算。

- Ask about the lease
"""
OLD = """[00:02] Иван: Мы решили сократить бюджеты, ещё раз.

[00:07] Ольга: Передай Ивану новый отчёт.

[00:12] Иван: The budget is mine.
"""


@pytest.fixture
def paths(tmp_path):
    for name, text in {"new.md": NEW, "old.md": OLD}.items():
        (tmp_path / name).write_text(text, "utf-8")
    return [tmp_path / "new.md", tmp_path / "old.md"]


def found(paths, query, index=None):
    index = index or Index()
    assert index.update(paths, 60)[1] == 0
    hits = index.search(query, 10).hits
    return [" ".join(hit.entry.text[start:end] for start, end in hit.marks) for hit in hits]


@pytest.mark.parametrize(
    ("query", "marked"),
    [
        ("BUDGET", ["budgets", "budget"]),
        ("what did we decide about the budget?", ["decided budgets", "budget"]),
        ("что мы решили по бюджету", ["решили бюджеты"]),
        ("бюджетом", ["бюджеты"]),
        ("Иван", ["Ивану"]),
        ("новых отчетов еще", ["новый отчёт", "ещё"]),
        ("cafe", ["Café’s"]),
        ("t-shirt", ["t-shirts"]),
        ("3.5", ["3.5"]),
        ("预算", ["预算"]),
        ("算预", []),
        ('"the budget"', ["the budgets", "The budget"]),
        ('"budget the"', []),
        ('"did we decided"', []),
        ("weath", ["weather"]),
        ("hire", ["Hiring"]),
        ("lease", ["lease"]),
        ("did", ["did did"]),
        ("secret", []),
        (' "" ?! \0', []),
    ],
)
def test_what_is_found(paths, query, marked):
    assert found(paths, query) == marked


def test_a_hit_has_its_speaker_and_time_and_absent_words_are_named(paths):
    index = Index()
    index.update(paths, 60)
    (hit,), total, absent = index.search("отчет zebra", 10)
    assert (hit.markdown, hit.entry.speaker, hit.entry.start) == (paths[1], "Ольга", 7)
    assert (hit.has_all, total, absent) == (False, 1, ["zebra"])


def test_it_follows_edits_and_writes_nothing(paths, tmp_path):
    index = Index()
    assert index.update(paths, 0) == (0, 2)
    assert found(paths, "budget", index) == ["budgets", "budget"]
    paths[0].write_text(NEW.replace("budgets", "costs"), "utf-8")
    paths[1].write_text(OLD, "utf-16")
    assert found(paths, "budget cost", index) == ["costs"]
    assert sorted(tmp_path.iterdir()) == paths
