import random

import pytest

from udfs.errors import UsageError
from udfs.records.cleaning import clean_text
from udfs.records.conversion import create_post
from udfs.records.limits import MAX_TEXT_LENGTH
from udfs.records.masking import hash_author, mask_text

AUTOMODERATOR_FOOTER = "\n\n*I am a bot, and this action was performed automatically. Please contact the moderators.*"


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("Diet &amp; exercise, A1c &lt; 6 &#039;ok&#x27;", "Diet & exercise, A1c < 6 'ok'"),
        ("One\n\n&amp;#x200B;\n\nTwo", "One\n\n\n\nTwo"),
        ("**Day one**: it was *bad*, __very__ `bad`", "Day one: it was bad, very bad"),
        ("See [the label](https://example.com/a_(b)) first", "See the label first"),
        ("## Update\nI took ~~20~~ 2 units", "Update\nI took 2 units"),
        ("&gt;!I fainted!&lt; at work ^(sadly)", "I fainted at work sadly"),
        ("About \\~5 days, \\*not\\* more", "About ~5 days, *not* more"),
        ("Thanks [alice](https://www.reddit.com/user/alice/)!", "Thanks u/someone!"),
        ("![gif](giphy|abc)", ""),
        ("2*500 mg or 3*250 mg, snake_case_name, f**k", "2*500 mg or 3*250 mg, snake_case_name, f**k"),
        ("<p>I took <b>two</b></p><p>pills<br />today</p>", "I took two\npills\ntoday"),
        ("\x1b[32mMy head\x00 hurts\ud83d\x1b[0m", "My head hurts"),
    ],
)
def test_markup_is_removed(markdown, expected):
    assert clean_text(markdown, has_markdown=True) == expected


@pytest.mark.parametrize(
    "text",
    [
        " **Bold** [link](https://example.com) stays.\r\n",
        "diet&nothing else, a<b and c>d, R&D",
        "10 u/day, 100 U/mL, 2 u/kg, 1 u/15g",
        "2 @AM, 2 @PM, 10 units @bedtime, diagnosed @14",
        "I went 250-500-1000 and then 300-450-1200 mg.",
        "Readings 120 135 142 160, BP 120/80, on 01-02-2024 at 0800 1200",
        "Gained +10 lbs, walked 10,000 steps, ISBN 0142000280",
        "https://example.com/article/2345678901?id=2345678901",
        "Write to someone@example.com, u/someone, @someone or +1 555-555-0100.",
    ],
)
def test_clean_plain_text_is_unchanged(text):
    post = create_post("a", text)
    assert (post.text, post.content_status) == (text, "ok")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask u/Some\\_name-1 or /u/other_name.", "Ask u/someone or /u/someone."),
        ("https://reddit.com/user/some_name/posts r/u_some_name", "https://reddit.com/user/someone/posts r/u_someone"),
        ("Follow @some.name_1.", "Follow @someone."),
        ("Mail first.last+tag@mail.example.org.", "Mail someone@example.com."),
        ("(212) 555-0123, 212.555.0123, 1-212-555-0123", "555-555-0100, 555-555-0100, 1-555-555-0100"),
        ("+44 20 7946 0123 or 07700 900123 or 2125550123", "555-555-0100 or 555-555-0100 or 555-555-0100"),
        ("Call me at 555-0123.", "Call me at 555-555-0100."),
    ],
)
def test_identifiers_are_masked_idempotently(text, expected):
    assert mask_text(text) == mask_text(expected) == expected


def test_own_name_is_masked_unless_it_is_an_ordinary_word():
    assert mask_text("Regards, sugar_free42", "sugar_free42") == "Regards, someone"
    assert mask_text("Insulin helps", "Insulin") == "Insulin helps"


def test_author_hash_depends_on_the_key_but_not_on_case():
    assert hash_author("Writer", b"a") == hash_author("u/writer", b"a") != hash_author("Writer", b"b")
    assert hash_author("Anonymous", b"a") is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("> I stopped insulin\n\nPlease call.\n>> It hurt", ["> I stopped insulin", ">> It hurt"]),
        ("&gt; I stopped\r\nWhy?", ["> I stopped"]),
        ("<blockquote>I stopped<br>insulin</blockquote>Why?", ["> I stopped", "> insulin"]),
        (">200 after meals\n> 250 mg/dL\nMine is > 7", []),
    ],
)
def test_quoted_ranges(text, expected):
    post = create_post("a", text)
    assert [post.text[start:end] for start, end in post.quoted_ranges] == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[deleted]", "deleted"),
        ("[ Removed by Reddit ]", "removed"),
        (" \n", "empty"),
        ("This forum gives no medical advice." + AUTOMODERATOR_FOOTER, "bot"),
        ("My dose made me dizzy. Read the rules." + AUTOMODERATOR_FOOTER, "ok"),
        ("Dizzy after every single dose  Thank you for posting!" + AUTOMODERATOR_FOOTER, "ok"),
        ("Rude.\n> I am a bot, and this action was performed automatically.", "ok"),
        ("Empecé a tomar metformina y me dio mucho dolor de estómago.", "non_english"),
        ("Ich nehme seit drei Wochen Metformin und mir ist ständig übel.", "non_english"),
        ("J'ai arrêté le traitement parce que j'avais des nausées.", "non_english"),
        ("Comecei a tomar insulina e estou com muita tontura.", "non_english"),
        ("Я начал принимать Ozempic и меня тошнит.", "non_english"),
        ("我吃了二甲双胍以后头晕。", "non_english"),
        ("Hola, tengo una pregunta sobre la dosis. " * 15 + "I have a question about the dose. " * 15, "ok"),
        *(
            (text, "ok")
            for text in (
                "Same",
                "No",
                "Metformin 500mg, Januvia, Lantus, Humalog, Ozempic",
                "Severe nausea, vertigo, diarrhea, insomnia",
                "Keep glucose tabs on hand.",
                "Sjögren, Ménière, Guillain Barré",
                "Lost 5 lbs ¯\\_(ツ)_/¯ 👍",
                "SW 210 CW 180 GW 150",
            )
        ),
    ],
)
def test_content_status(text, expected):
    assert create_post("a", text).content_status == expected


def test_text_past_the_limit_is_refused():
    with pytest.raises(UsageError, match="limit is 500,000"):
        create_post("a", "a" * (MAX_TEXT_LENGTH + 1))


@pytest.mark.parametrize("unit", ["[", "[a](/", "**a ", " *a", " _a", ">!", "^", "a@", "a.", "1 ", "<a b=", "call "])
def test_unclosed_markup_at_the_length_limit_is_kept(unit):
    """A pattern with quadratic cost would not finish on these texts."""
    text = "](~~**^(@/ 1234567 x " + unit * (200_000 // len(unit)) + "x"
    assert len(mask_text(clean_text(text, has_markdown=True))) > len(text) - 30


@pytest.mark.parametrize("seed", range(5))
def test_quoted_ranges_select_exactly_the_quoted_lines(seed):
    generator = random.Random(seed)
    words = ["the", "dose", "👩‍⚕️", "e\u0301", "𝒜", "&amp;", "u/some_name", "a@example.org"]
    for _ in range(50):
        lines = [
            generator.choice(["> ", ""]) + " ".join(generator.choices(words, k=4))
            for _ in range(generator.randint(1, 6))
        ]
        post = create_post("a", "".join(line + generator.choice(["\n", "\r\n", "\n\n"]) for line in lines))
        expected = [create_post("a", line).text for line in lines if line.startswith(">")]
        assert [post.text[start:end] for start, end in post.quoted_ranges] == expected
