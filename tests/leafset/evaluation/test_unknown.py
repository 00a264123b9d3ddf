import json

import pytest
from sklearn.metrics import roc_auc_score

from leafset.evaluation.cases import Case
from leafset.evaluation.metrics import evaluate_cases
from leafset.evaluation.report import render_report
from leafset.evaluation.summary import calibration_warning, remarks
from leafset.options import Options
from tests.support.unknown import new_plants, trained


def cases(known, unknown):
    plants = [(True, *each) for each in new_plants(True)[:known]]
    plants += [(False, *each) for each in new_plants(False)[:unknown]]
    return [
        Case(name, (name,) if is_known else (), str(number), (leaf,))
        for number, (is_known, name, leaves) in enumerate(plants)
        for leaf in leaves[:2]
    ]


def test_the_json_gives_the_open_figures_over_all_items():
    model, items = trained(), cases(30, 30)
    figures = json.loads(json.dumps(evaluate_cases(model, items).to_dict()))
    settled = Options(unknown_share=figures["unknown_share"])
    conclusions = [model.conclude(case.evidence, settled) for case in items]
    pairs = [(case, each.result) for case, each in zip(items, conclusions, strict=True)]
    covered = [c.species in r.species if c.known else r.other_species.in_set for c, r in pairs]
    wrong = [c.species != r.species[0] for c, r in pairs if r.decision == "accept"]
    odds = [each.margins.odds for each in conclusions]

    assert figures["open_coverage"] == pytest.approx(sum(covered) / 120)
    assert figures["accept_rate"] == pytest.approx(len(wrong) / 120)
    assert figures["accept_error"] == pytest.approx(sum(wrong) / len(wrong))
    assert figures["unknown_auroc"] == pytest.approx(
        roc_auc_score([not c.known for c in items], odds)
    )
    assert figures["estimated_unknown_share"] == pytest.approx(0.5, abs=0.12)
    assert (settled.unknown_share >= 0.5, figures["warnings"]) == (True, [])
    (warning,) = evaluate_cases(model, items, Options(unknown_share=0.1)).warnings
    assert warning.code == "unknown_share_too_low"
    curve = {point["max_error"]: point["accept_rate"] for point in figures["acceptance"]}
    assert curve[0.05] == figures["accept_rate"]
    assert list(curve.values()) == sorted(curve.values())


def test_the_report_and_the_summary_name_the_unknown_species():
    model, items = trained(), cases(12, 2)
    evaluation = evaluate_cases(model, items)
    page = render_report(model, items, evaluation, "data")
    for name, _ in new_plants(False)[:2]:
        assert f"<th>{name}</th>" in page
        assert name in " ".join(remarks(evaluation))
    assert "Which answers can be accepted?" in page
    assert '<table class="acceptance">' in page


def test_whole_plants_past_the_calibrations_reach_get_a_warning():
    """No training plant had five leaves."""
    (name, first), (_, second) = new_plants(True)[0], new_plants(True)[30]
    items = [Case(name, (name,), "tree", (leaf,)) for leaf in first + second]
    assert calibration_warning(evaluate_cases(trained(), items)) is None
    evaluation = evaluate_cases(trained(), items, Options(), per_plant=True)
    assert "not calibrated for 1 plant" in render_report(trained(), items, evaluation, "data")
