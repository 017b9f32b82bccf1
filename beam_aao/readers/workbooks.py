"""Rows of Excel and OpenDocument workbooks."""

import zipfile
from collections.abc import Collection, Iterator
from itertools import chain, islice
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from beam_aao.readers.headers import MAX_HEADER_INDEX, Row, Table, find_header_index
from udfs.errors import UsageError

MAX_WORKBOOK_SIZE = 256 * 2**20


def check_zip_archive(stream: IO[bytes], path: str) -> None:
    with zipfile.ZipFile(stream) as archive:
        if not any(name.startswith("xl/") or name == "content.xml" for name in archive.namelist()):
            raise UsageError(f"{path}: this ZIP archive is not a workbook; extract it and pass its directory")
        if sum(member.file_size for member in archive.infolist()) > MAX_WORKBOOK_SIZE:
            limit = MAX_WORKBOOK_SIZE // 2**20
            raise UsageError(f"{path}: the workbook is larger than the limit of {limit} MiB unzipped; save it as CSV")
        if member_name := archive.testzip():
            raise zipfile.BadZipFile(f"wrong checksum of {member_name}")


def normalize_line_ends(row: Row) -> Row:
    return [cell.replace("\r\n", "\n") if isinstance(cell, str) else cell for cell in row]


def read_sheets(stream: IO[bytes], known_names: Collection[str], path: str) -> Iterator[Table]:
    """Yield each sheet that has cells."""
    try:
        if stream.read(2) == b"PK":
            check_zip_archive(stream, path)
        stream.seek(0)
        workbook = CalamineWorkbook.from_filelike(stream)
        for metadata in workbook.sheets_metadata:
            if metadata.typ != SheetTypeEnum.WorkSheet:
                continue
            sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=False)
            if sheet.start is None:
                continue
            rows = map(normalize_line_ends, sheet.iter_rows())
            head_rows = list(islice(rows, MAX_HEADER_INDEX))
            index = find_header_index(head_rows, known_names)
            numbered_rows = enumerate(chain(head_rows[index + 1 :], rows), index + 2)
            yield Table(head_rows[index], numbered_rows, metadata.name, metadata.visible != SheetVisibleEnum.Visible)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise UsageError(f"{path}: the workbook is damaged or encrypted ({error})") from None
