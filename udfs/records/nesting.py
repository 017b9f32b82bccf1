"""Flattening of nested JSON: Reddit listings, reply trees, wrapper objects and column-oriented tables."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from udfs.records.columns import Record, get_column_names, get_layout
from udfs.records.fields import get_community, get_ids
from udfs.records.limits import RecordError
from udfs.records.options import ReadOptions


def inherit_fields(reply: Record, parent: Record, options: ReadOptions) -> Record:
    """Return `reply` with the thread, parent and community that its position in the tree implies."""
    layout, parent_layout = get_layout(reply, options), get_layout(parent, options)
    inherited = {}
    with suppress(RecordError):  # the parent is rejected on its own
        post_id, thread_id, _ = get_ids(parent, parent_layout)
        values = {
            "thread_id": thread_id or post_id,
            "parent_id": post_id,
            "community": get_community(parent, parent_layout),
        }
        column_names = get_column_names(options)
        for field, value in values.items():
            if value and field not in layout.columns and column_names[field]:
                is_link_id = field == "thread_id" and parent_layout.is_reddit and options.thread_id_column is None
                inherited["link_id" if is_link_id else column_names[field][0]] = value
    return {**reply, **inherited}


def transpose_columns(table: Record) -> list[Record] | None:
    """Return the rows of a table that is stored by column, as pandas and R write it, or None for any other object."""
    columns = list(table.values())
    if all(isinstance(column, list) and len(column) == len(columns[0]) for column in columns):
        return [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]
    if all(isinstance(column, dict) and column.keys() == columns[0].keys() for column in columns):
        return [{name: column[key] for name, column in table.items()} for key in columns[0]]
    return None


def is_listing(value: Any) -> bool:
    return isinstance(value, dict) and "kind" in value and isinstance(value.get("data"), dict)


def contains_objects(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(contains_objects, value)))


def flatten_records(value: Any, options: ReadOptions, parent: Record | None = None) -> Iterator[Any]:
    """Yield the records in `value`, each before its replies. A value that holds no record is yielded as it is."""
    if is_listing(value):
        if value["kind"] != "more":  # a stub for comments that were not downloaded
            children = value["data"].get("children") if value["kind"] == "Listing" else [value["data"]]
            for child in children if isinstance(children, list) else ():
                yield from flatten_records(child, options, parent)
    elif isinstance(value, list) and contains_objects(value):
        for item in value:
            yield from flatten_records(item, options, parent)
    elif isinstance(value, dict):
        yield from flatten_object(value, options, parent)
    else:
        yield value


def flatten_object(record: Record, options: ReadOptions, parent: Record | None) -> Iterator[Any]:
    if isinstance(metadata := record.get("meta"), dict):  # ConvoKit
        record = {**record, **{f"meta.{key}": metadata.get(key) for key in ("subreddit", "retrieved_on")}}
    layout = get_layout(record, options)
    text = layout.get_value(record, "text")
    if layout.has_text and not isinstance(text, dict | list):
        yield from flatten_post(record, options, parent)
    elif layout.has_text and (rows := transpose_columns(record)) and not is_post(text, options):
        yield from rows
    else:
        yield from flatten_wrapper(record, options, parent)


def is_post(value: Any, options: ReadOptions) -> bool:
    return isinstance(value, dict) and get_layout(value, options).has_text


def flatten_post(record: Record, options: ReadOptions, parent: Record | None) -> Iterator[Any]:
    """Yield `record` and the posts in it. In {"message": "ok", "data": [...]}, the record itself is not a post."""
    layout = get_layout(record, options)
    post = inherit_fields(record, parent, options) if parent else record
    payload_records: list[Any] = []
    for key in layout.payload_columns:
        records = list(flatten_records(record[key], options, post))
        payload_records += records if any(is_post(item, options) for item in records) else ()
    if not (payload_records and layout.has_status_text):
        yield post
    yield from payload_records
    for key in layout.reply_columns:
        yield from flatten_replies(record[key], options, post)


def flatten_replies(value: Any, options: ReadOptions, parent: Record) -> Iterator[Any]:
    """Yield the replies in one field of `parent`: objects, or plain strings that are sentences and not ids."""
    if isinstance(value, dict) and not contains_objects(list(value.values())) and not is_post(value, options):
        return  # such as {"count": 3}
    if contains_objects(value):
        yield from flatten_records(value, options, parent)
    elif isinstance(value, list) and any(isinstance(item, str) and " " in item for item in value):
        text_column = options.text_column or ("body" if get_layout(parent, options).is_reddit else "text")
        yield from (inherit_fields({text_column: item}, parent, options) for item in value)


def flatten_wrapper(wrapper: Record, options: ReadOptions, parent: Record | None) -> Iterator[Any]:
    """Yield the records of an object such as {"data": [...]} or {"submission": {...}, "comments": [...]}."""
    layout = get_layout(wrapper, options)
    has_records = False
    for key, value in wrapper.items():
        is_searched = key in layout.reply_columns or "id" not in layout.columns or isinstance(value, list)
        if not (is_searched and contains_objects(value)) or (layout.is_reddit and "author" in layout.columns):
            continue
        records = list(flatten_records(value, options, (parent or wrapper) if key in layout.reply_columns else None))
        if any(is_post(record, options) for record in records):
            has_records = True
            parent = records[0] if isinstance(value, dict) and is_post(value, options) else parent
            yield from records
    if not has_records:
        yield wrapper
