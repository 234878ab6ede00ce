from tests.chaos.run import run


def test_three_nodes_lose_and_repeat_nothing_under_each_kind_of_fault(tmp_path):
    found, figures = run(tmp_path, seed=1, faults=5, commands=100, heavy_share=0.05)
    assert found == []
    assert (len(figures["faults"]), figures["mails"] > 0) == (5, True)
