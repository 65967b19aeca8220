import pandas as pd

from core.report.tables import fold_intervals


def test_limits_join_their_own_figure():
    table = pd.DataFrame(
        [[0.5, 0.25, 0.75, -2.0, -3.0, -1.0, 7], [1.0, None, None, None, None, None, 8]],
        columns=["recall", "recall_low", "recall_high", "change", "low", "high", "items"],
    )
    assert fold_intervals(table, ".2f").to_dict("list") == {
        "recall": ["0.50 (0.25 to 0.75)", "1.00"],
        "change": ["-2.00 (-3.00 to -1.00)", "–"],
        "items": [7, 8],
    }
