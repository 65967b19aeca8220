from core.culture.studies import load_records
from core.validation.opinions import opinions, outcome
from core.validation.verdicts import load_verdicts
from tests.validation.support import judge, mark, span, start_campaign, tricky_study


def outcomes(workspace):
    [record] = load_records(workspace, "study").values()
    said = opinions(load_verdicts(workspace), record)
    return {item.term: outcome(each) for item, each in zip(record.items, said, strict=True)}


def test_the_narrowest_verdict_decides_an_item(workspace):
    tricky_study(workspace)
    start_campaign(workspace)
    judge(workspace, "A", "mochi", "not_csi", "term")
    judge(workspace, "A", "chai", "unsure")
    assert outcomes(workspace) == {"mochi": "not_csi", "river": None, "chai": None}
    mark(workspace, "A", span("mochi"), span("masala  chai"))
    assert outcomes(workspace) == {"mochi": "correct", "river": "not_csi", "chai": "wrong_span"}
    judge(workspace, "A", "river", "correct")
    assert outcomes(workspace)["river"] == "correct"
    judge(workspace, "B", "river", "not_csi")
    assert outcomes(workspace)["river"] == "disputed"
    judge(workspace, "adjudicator", "river", "not_csi")
    assert outcomes(workspace)["river"] == "not_csi"
