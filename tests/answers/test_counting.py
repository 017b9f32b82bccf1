"""What each named query counts, and what it leaves out."""

import pytest

from tests.answers.runs import create_adverse_event, create_post, write_run


@pytest.fixture
def ask(tmp_path, run_query):
    """Return a function that runs a query on `posts`, or on those of its first call, and returns `columns`."""

    def run(posts, columns, *arguments):
        if posts:
            write_run(tmp_path, posts)
        rows = run_query(str(tmp_path), *arguments, "--min_authors=1")
        return [tuple(row[column] for column in columns.split()) for row in rows]

    return run


def test_authors_count_once_as_do_reposts_and_posts_without_an_author(ask):
    posts = [
        create_adverse_event("metformin", "nausea", "Monday.", author="a"),
        create_adverse_event("metformin", "nausea", "Tuesday.", author="a"),
        create_adverse_event("metformin", "nausea", " MONDAY.\n", author="b", month=2, community="other"),
        create_adverse_event("metformin", "nausea", "Friday."),
        create_adverse_event("metformin", "nausea", "Sunday."),
    ]
    assert ask(posts, "author_count", "adverse_events") == [(3,)]
    assert ask(None, "author_count", "adverse_events", "--community=r/Other") == [(1,)]


def test_only_affirmed_statements_about_a_person_in_the_writers_words_are_cases(ask):
    markups = [
        "[Metformin|use metformin] gave me no [nausea|adverse negated nausea].",
        "[Metformin|use metformin] might give me [nausea|adverse hypothetical nausea].",
        "[Metformin|use generic metformin] gives people [nausea|adverse generic nausea].",
        "> [Metformin|use metformin] gave me [nausea|adverse nausea].",
        "On [metformin|use metformin] the [nausea went away|beneficial nausea].",
        "[Pizza|use pizza] gave me [nausea|adverse nausea].",
        "[Metformin|use other metformin] gave my dad [diarrhea|adverse other diarrhea].",
    ]
    posts = [create_post(markup, "0>1") for markup in markups]
    posts += [
        create_post("[Metformin|use metformin] and then [nausea|adverse nausea].", "0>1:0.3"),
        create_post("> I [skipped my Lantus|skip cost lantus] over the cost and felt [woozy|adverse].", "0>1"),
        create_post("I never [skipped my Lantus|skip negated lantus]. People [stop Lantus|stop generic lantus]."),
    ]
    assert ask(posts, "drug event", "adverse_events") == [("metformin", "Diarrhea")]
    assert ask(None, "event", "adverse_events", "--min_score=0.3") == [("Diarrhea",), ("Nausea",)]
    for name in ("change_reasons", "risk_signals", "unlinked_phrases"):
        assert ask(None, "", name) == []


def test_combination_counts_under_each_ingredient_and_classes_pool_authors(ask):
    posts = [
        create_adverse_event("janumet", "nausea"),
        create_adverse_event("ozempic", "nausea", author="a"),
        create_adverse_event("trulicity", "nausea", author="a"),
        create_adverse_event("semaglutide", "nausea", author="b"),
    ]
    assert ask(posts, "drug", "adverse_events", "--drug=Janumet") == [("metformin",), ("sitagliptin",)]
    assert ask(None, "drug a", "adverse_events", "--drug=metformin") == [("metformin", 1)]
    assert ask(None, "drug a", "adverse_events", "--drug=GLP-1") == [("semaglutide", 2), ("dulaglutide", 1)]
    assert ask(None, "drug a", "adverse_events", "--drug=Ozempic", "--by_class") == [("GLP-1 agonists", 2)]


def test_change_has_its_reason_cause_consequence_and_replacement(ask):
    posts = [
        create_post(
            "I [took metformin|use metformin]. It rained. "
            "The [nausea|adverse nausea] made me [stop it|stop side_effect ^0] "
            "and [switch to Ozempic|start ozempic]. Then the [diarrhea went away|beneficial diarrhea].",
            "1>2 2>4",
        ),
        create_post("I [quit metformin|stop cost metformin] as it was too expensive."),
    ]
    assert ask(posts, "reason author_count share causes followed_by switched_to", "change_reasons") == [
        ("cost", 1, 0.5, None, None, None),
        ("side_effect", 1, 0.5, ["Nausea (1)"], ["Diarrhea, better (1)"], ["semaglutide (1)"]),
    ]
    assert ask(None, "reason share", "change_reasons", "--outcome=nausea") == [("side_effect", 0.5)]
    assert all(
        text.startswith("I took metformin. … The nausea")
        for (text,) in ask(None, "sentences", "change_reasons", "--row=2")
    )


def test_risk_signals_follow_the_chain_and_rank_partial_matches_last(ask):
    skip, harm = "I [skipped my Lantus|skip lantus].", "I got [ketoacidosis|adverse ketoacidosis]"
    posts = [
        create_post(f"{skip} {harm} and [went to the ER|seek_care].", "0>1:0.5 1>2", post_id="chain"),
        create_post(skip, post_id="bare"),
        create_post("I [doubled my Ozempic|increase ozempic] on my own.", post_id="increase"),
        create_post(
            "My [blood sugar was 38 mg/dL|adverse] so I [called an ambulance|seek_care].", "0>1", post_id="reading"
        ),
        create_post("My [blood sugar was 110 mg/dL|neutral]."),
        create_post(
            "My doctor [doubled my Ozempic|increase clinician ozempic] and [stopped my Lantus|stop clinician lantus]."
        ),
        create_post("I [skipped my metformin|skip metformin] and [saw my dentist|seek_care]."),
    ]
    assert ask(posts, "post_id rule match consequence care", "risk_signals") == [
        ("chain", "critical_drug_withheld", "full", "Ketoacidosis", "went to the ER"),
        ("chain", "emergency_after_change", "full", "Ketoacidosis", "went to the ER"),
        ("reading", "critical_reading", "full", "severe hypoglycemia", "called an ambulance"),
        ("increase", "unadvised_increase", "full", None, None),
        ("bare", "critical_drug_withheld", "partial", None, None),
    ]
    assert ask(None, "post_id", "risk_signals", "--drug=Ozempic") == [("increase",)]


def test_trends_count_by_month_with_a_denominator(run_directory, run_query):
    columns = ("month", "post_count", "adverse_event_count", "stop_count", "total_author_count")
    rows = run_query(run_directory, "trends", "--drug=metformin", "--community=diabetes")
    assert [tuple(row[column] for column in columns) for row in rows] == [
        ("2024-02", 9, 9, 0, 15),
        ("2024-01", 9, 9, 0, 18),
        (None, 1, 0, 1, 1),
    ]


def test_thread_graph_merges_by_concept_and_keeps_negation_apart(run_directory, run_query):
    rows = run_query(run_directory, "thread_graph", "--thread=t1")
    links = [row for row in rows if row["edge_type"] in ("RESULTS_IN", "TRIGGERS")]
    assert [(row["source"], row["target"], row["target_state"], row["author_count"]) for row in links] == [
        ("Migraine", "sumatriptan", "use", 13),
        ("sumatriptan", "Migraine", "beneficial", 8),
        ("sumatriptan", "Migraine", "negated beneficial", 5),
    ]


def test_unlinked_phrases_are_specific_spans_without_a_concept(ask):
    posts = [
        create_post("I [took zorbex|use]. [It|use ^0] gave me [nausea|adverse nausea]."),
        create_post("She [took Zorbex|use other] and I [took zorbex|use]."),
    ]
    assert ask(posts, "phrase author_count mention_count", "unlinked_phrases") == [("took zorbex", 2, 3)]


def test_reason_counts_by_default_only_if_a_cue_or_link_confirms_it(ask):
    posts = [
        create_post("I [quit metformin|stop cost metformin]. My insurance dropped it."),
        create_post("[Ozempic|use ozempic] gave me [nausea|adverse nausea]. I [quit it|stop side_effect ^0].", "0>1"),
        create_post("I [stopped Lantus|stop lantus] in May."),
        create_post("I [stopped Trulicity|stop supply trulicity] in May."),
        create_post("I [stopped sumatriptan|stop sumatriptan] as I could not afford it."),
        create_post("I almost had to [stop metformin|stop cost metformin] over its price."),
        create_post("The nurse told me to slowly [stop metformin|stop clinician metformin]."),
        create_post("I keep [putting it off|stop trulicity]."),
        create_post("I [quit Ozempic|stop ozempic]. One. Two. Three. Four."),
        create_post("I [stopped Janumet|stop side_effect janumet] for [nausea|adverse nausea].", "1>0"),
        create_post("I [quit Janumet|stop side_effect janumet] and then had side effects."),
        create_post("Any tips on [stopping metformin|stop metformin]?"),
        create_post("My aunt wants me to [stop metformin|stop metformin]."),
        create_post("I [took metformin|decrease metformin]."),
    ]
    confirmed = [("insulin glargine", "unstated"), ("metformin", "cost"), ("semaglutide", "side_effect")]
    assert ask(posts, "treatment reason", "change_reasons") == confirmed
    unconfirmed = {
        ("metformin", "side_effect"),
        ("sitagliptin", "side_effect"),
        ("semaglutide", "unstated"),
        ("dulaglutide", "supply"),
        ("sumatriptan", "unstated"),
    }
    assert set(ask(None, "treatment reason", "change_reasons", "--min_score=0.4")) == {*confirmed, *unconfirmed}


def test_ambiguous_pronoun_and_the_treated_condition_are_no_adverse_events(ask):
    posts = [
        create_post(
            "[Metformin|use metformin], then [Ozempic|use ozempic]. [It|use ^0] gave me [nausea|adverse nausea].",
            "2>3",
        ),
        create_post(
            "On [sumatriptan|use sumatriptan] for [migraine|adverse migraine] I had a [migraine|adverse migraine].",
            "1>0 0>2",
        ),
        create_post("I [took Lantus|use lantus]. [It|use ^0] gave me [nausea|adverse nausea].", "1>2"),
    ]
    assert ask(posts, "drug event", "adverse_events") == [("insulin glargine", "Nausea")]


def test_verdict_on_another_outcome_does_not_count_for_the_indication(ask):
    start = "I [take sumatriptan|use sumatriptan] for [migraine|adverse migraine]."
    posts = [
        create_post(f"{start} My [diarrhea stopped|beneficial diarrhea].", "1>0 0>2"),
        create_post(f"{start} It rained. It did not [work|beneficial negated].", "1>0 0>2"),
        create_post(f"{start} It [cured my nausea|beneficial nausea].", "1>0 0>2"),
    ]
    assert ask(posts, "condition author_count rated_count helped_count", "treatments") == [
        ("Migraine", 3, 1, 0),
        ("Nausea", 1, 1, 1),
        (None, 1, 1, 1),
    ]
    assert ("I take sumatriptan for migraine. … It did not work.",) in ask(None, "sentences", "treatments", "--row=1")


def test_clinician_and_unstated_need_the_absence_of_another_reason(ask):
    posts = [
        create_post("My doctor [stopped my Lantus|stop clinician lantus]. Then I had [nausea|adverse nausea].", "0>1"),
        create_post("I had [nausea|adverse nausea]. My doctor [stopped my Ozempic|stop clinician ozempic]."),
        create_post("My doctor [stopped my Trulicity|stop clinician trulicity] over the price."),
        create_post("I [stopped metformin|stop metformin]. It rained. The [diarrhea|adverse diarrhea] was awful."),
    ]
    assert ask(posts, "treatment reason", "change_reasons") == [("insulin glargine", "clinician")]
    assert len(ask(None, "treatment", "change_reasons", "--min_score=0.4")) == 4


@pytest.mark.parametrize(
    "markup",
    [
        "I didn't [stop metformin|stop metformin].",
        "Will I gain weight after I [stop metformin|stop metformin]?",
        "For me [quitting metformin|stop metformin] is not an option.",
        "I [take metformin|use metformin]. The itch soon [stopped|stop ^0].",
        "I [switched from Ozempic|stop ozempic] to [semaglutide|start semaglutide].",
        "They [sold me off brand metformin|stop metformin].",
        "I keep [running out of Lantus|skip supply lantus].",
        "[Quitting metformin|stop side_effect metformin] made me dizzy.",
        "I [take Lantus|use lantus]. I was [cut off from Medicaid|stop cost ^0] and have no money.",
        "I [quit metformin|stop side_effect metformin] for a drug that gave me more energy.",
        "I get side effects [coming off metformin|stop side_effect metformin].",
        "Why was he [refused Lantus|skip other lantus]?",
        "Lantus is expensive. I [stopped Lantus|stop cost lantus] because I dislike needles.",
    ],
)
def test_change_is_not_counted_if_its_sentence_contradicts_it(ask, markup):
    posts = [create_post(markup), create_post("I [quit Trulicity|stop trulicity].")]
    assert ask(posts, "treatment", "change_reasons") == [("dulaglutide",)]


def test_texts_with_a_common_prefix_are_reposts_only_if_they_are_equal(ask):
    prefix = "This introduction is longer than the prefix that selects texts for hashing."
    statement = "[Metformin|use metformin] gave me [nausea|adverse nausea]."
    texts = [f"{prefix} {statement} Monday.", f"{prefix} {statement} Tuesday."]
    texts.append(f"{prefix.upper().replace(' ', ' \t\xa0')} {statement} Monday.")
    assert ask([create_post(text, "0>1") for text in texts], "author_count", "adverse_events") == [(2,)]
