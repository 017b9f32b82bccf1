import pytest

from tests.graphs.markup import build_post, list_values

GABAPENTIN = "[gabapentin|A =gabapentin]"
NEUROPATHY = "[neuropathy|O =neuropathy]"
CASES = {
    "own trigger": (f"{GABAPENTIN} for {NEUROPATHY} made me [dizzy|O =dizziness]", [(1, 0), (0, 2)], "neuropathy"),
    "antecedent of the action": (
        f"{GABAPENTIN} for {NEUROPATHY}. [Stopped it|A stop ^0] over [fog|O =fog]",
        [(1, 0), (3, 2)],
        "neuropathy",
    ),
    "other mention": (
        f"{GABAPENTIN} for {NEUROPATHY}. [Neurontin|A =gabapentin] gave me [fog|O =fog]",
        [(1, 0), (2, 3)],
        "neuropathy",
    ),
    "antecedent of a failure": (
        f"I have {NEUROPATHY}. {GABAPENTIN} didn't [help|O beneficial negated ^0]",
        [(1, 2)],
        "neuropathy",
    ),
    "antecedent of stopped working": (f"{NEUROPATHY}. {GABAPENTIN} [stopped working|O ^0]", [(1, 2)], "neuropathy"),
    "failure outranks a trigger": (
        f"{GABAPENTIN} for [anxiety|O =anxiety]. As for {NEUROPATHY}, it didn't [help|O beneficial negated ^2]",
        [(1, 0), (0, 3)],
        "neuropathy",
    ),
    "unresolved failure": (
        f"{GABAPENTIN} for {NEUROPATHY} didn't [work|O beneficial negated ^]",
        [(1, 0), (0, 2)],
        "neuropathy",
    ),
    "named relief": (f"{GABAPENTIN} [helped my neuropathy|O beneficial =neuropathy]", [(0, 1)], "neuropathy"),
    "incidental benefit": (
        f"{GABAPENTIN} for {NEUROPATHY} [helped my sleep|O beneficial =sleep]",
        [(1, 0), (0, 2)],
        "neuropathy",
    ),
    "benefit alone": (f"On {GABAPENTIN} I [lost weight|O beneficial =weight]", [(0, 1)], None),
    "side effect that ended": (
        f"{GABAPENTIN} gave me [fog|O =fog], but it [went away|O beneficial ^1]",
        [(0, 1), (0, 2)],
        None,
    ),
    "side effect that prompted another form": (
        f"{GABAPENTIN} gave me [fog|O =fog], so I [tried the slow one|A start =gabapentin]. It [eased|O beneficial ^1]",
        [(0, 1), (1, 2), (2, 3)],
        None,
    ),
    "cause of a change": ("I [stopped gabapentin|A stop =gabapentin] over [fog|O =fog]", [(1, 0)], None),
    "relief after a change": ("[Fog|O =fog]. [Quitting|A stop] [helped|O beneficial ^0]", [(1, 2)], None),
    "absent trigger": (
        f"No [rash|O negated =rash], so I kept to {GABAPENTIN} and got [fog|O =fog]",
        [(0, 1), (1, 2)],
        None,
    ),
    "other patient": (
        f"{GABAPENTIN} for {NEUROPATHY}. Mom's [gabapentin|A other =gabapentin] causes [fog|O other =fog]",
        [(1, 0), (2, 3)],
        None,
    ),
    "quoted trigger": (f"> {GABAPENTIN} for {NEUROPATHY}\n\n{GABAPENTIN} gave me [fog|O =fog]", [(1, 0), (2, 3)], None),
    "second visit": (
        "[ER|A seek_care =er] for [pain|O =pain]. Later the [ER|A seek_care =er] found [flu|O =flu]",
        [(1, 0), (2, 3)],
        None,
    ),
}


@pytest.mark.parametrize(("text", "links", "expected"), CASES.values(), ids=CASES)
def test_indication_of_the_last_link(text, links, expected):
    rows = list_values(
        build_post(text, links)["triplets"], "action_node_id", "outcome_node_id", "indication_concept_id"
    )
    ends = {f"p:{index}" for index in links[-1]}
    assert [indication for *node_ids, indication in rows if set(node_ids) == ends] == [expected]


def test_each_trigger_is_the_indication_of_its_own_row():
    tables = build_post(f"{GABAPENTIN} for {NEUROPATHY} and [anxiety|O =anxiety]. [It|A ^0] is cheap", [(1, 0), (2, 0)])
    assert list_values(tables["triplets"], "indication_concept_id") == ["neuropathy", "anxiety", "neuropathy"]
