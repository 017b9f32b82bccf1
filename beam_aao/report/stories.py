"""The posts of the story view, each with its sentences and its graph."""

from typing import Any

from beam_aao.queries.catalog import read_sql
from beam_aao.queries.database import Run
from beam_aao.report.highlighting import split_text
from schemas.labels import SPAN_TYPES


def format_story(story: dict[str, Any]) -> dict[str, Any]:
    """Replace the ids and offsets of a row of stories.sql by indices into its nodes."""
    text, nodes = story.pop("text"), story["nodes"]
    indices = {node.pop("node_id"): index for index, node in enumerate(nodes)}
    offsets = [(node.pop("start_char"), node.pop("end_char"), index) for index, node in enumerate(nodes)]
    offsets = [item for item in offsets if item[0] is not None]
    events = [item for item in offsets if nodes[item[2]]["node_type"] in SPAN_TYPES]
    # A value or time inside an event is not highlighted on its own.
    ranges = [
        item
        for item in offsets
        if item in events or all(item[1] <= start or end <= item[0] for start, end, _ in events)
    ]
    for sentence in story["sentences"]:
        start, end = sentence.pop("start_char"), sentence.pop("end_char")
        sentence["parts"] = split_text(text[start:end], start, ranges)
    story["nodes"] = [{key: value for key, value in node.items() if value is not None} for node in nodes]
    story["edges"] = [
        (indices[edge["source_id"]], indices[edge["target_id"]], edge["edge_type"], edge["score"])
        for edge in story["edges"]
    ]
    return story


def fetch_stories(run: Run) -> list[dict[str, Any]]:
    """Return the stories. `compute_answers` must have run, since its evidence decides which are selected."""
    return [format_story(row) for row in run.fetch_rows(read_sql("stories", __name__))]
