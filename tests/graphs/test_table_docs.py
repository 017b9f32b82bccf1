from schemas.labels import EFFECTS
from scripts.generate_table_docs import DOCUMENT_PATH, MARKER, render_document


def test_column_reference_is_current():
    assert DOCUMENT_PATH.read_text(encoding="utf-8") == render_document(), "run python -m scripts.generate_table_docs"


def test_every_effect_is_explained():
    introduction = DOCUMENT_PATH.read_text(encoding="utf-8").partition(MARKER)[0]
    assert [effect for effect in EFFECTS if f"`{effect}`" not in introduction] == []
