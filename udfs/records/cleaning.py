"""Removal of HTML, Markdown and control characters, and the location of quoted text."""

import html
import re

INVALID_CHARACTER = re.compile("\x1b\\[[\\d;]{0,20}m|[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff\ud800-\udfff]")
# html.unescape alone also rewrites names without a semicolon, such as "&not" in "diet&nothing else".
# Reddit escapes the entities that its editor writes a second time, as in "&amp;#x200B;".
ENTITY = re.compile(r"&(?:amp;){0,3}(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z][a-zA-Z0-9]{1,30});")
BLOCK_QUOTE_ELEMENT = re.compile(r"<blockquote\b[^<>]*+>((?:[^<]|<(?!/?blockquote\b))*+)</blockquote>", re.IGNORECASE)
LINE_BREAK_TAG = re.compile(r"<br ?/?>|</(?:p|div|li|h[1-6])>", re.IGNORECASE)
# Attributes must have values, so that "a<b and c>d" is not a tag.
HTML_TAG = re.compile(
    r"</?(?:a|b|blockquote|div|em|font|h[1-6]|i|img|li|ol|p|span|strong|u|ul)(?: [\w-]+=[^<>]*+)?/?>", re.IGNORECASE
)
# Each rule is a substring without which the pattern cannot match, the pattern and its replacement.
MARKDOWN_RULES = tuple(
    (trigger, re.compile(pattern, re.MULTILINE), replacement)
    for trigger, pattern, replacement in (
        ("](", r"!\[(?:gif|img)\]\([^()\s]{1,500}\)", ""),
        # The label of a link to a profile is its owner's name.
        ("](", r"\[[^\[\]\n]{1,100}\]\((?:https?://[\w.]{0,4}reddit\.com)?/u(?:ser)?/[\w-]++/?\)", "u/someone"),
        ("](", r"\[([^\[\]\n]{1,1000})\]\((?:https?:|mailto:|www\.|[/#])(?:[^()\[\n]|\([^()\n]{0,200}\))*+\)", r"\1"),
        (">!", r">!((?:[^>!\n]|>(?!!)|!(?!<))++)!<", r"\1"),
        # Text that is struck through has been retracted by its writer.
        ("~~", r"(?<!\\)~~(?=\S)[^~\n]++(?<=\S)~~ ?", ""),
        ("**", r"(?<![\\*])(\*{2,3})(?=\S)((?:[^*\n]|\*(?!\*))++)(?<=\S)\1", r"\2"),
        ("*", r"(?<![\w\\*])\*(?=\S)([^*\n]++)(?<=[^\s\\])\*(?![\w*])", r"\1"),
        ("_", r"(?<![\w\\/=-])(_{1,3})(?=\S)([^_\n]++)(?<=[^\s\\])\1(?!\w)", r"\2"),
        ("`", r"`([^`\n]++)`", r"\1"),
        ("^(", r"(?<![\w^])\^++\(([^()\n]++)\)", r"\1"),
        ("#", r"^#{1,6} +", ""),
        ("\\", r"\\([\\`*_{}\[\]()#+.!~^|-])", r"\1"),
    )
)
# A block quote runs to the next blank line in Markdown, but writers expect it to end with its line.
# ">200 after meals" is a comparison, and ">!" opens a spoiler.
QUOTED_LINE = re.compile(r"^ {0,3}>(?![!=<.:_]|\d| \d[\d.,/]*+ ?(?:mg|mmol|%|units|$))[^\r\n]*", re.MULTILINE)


def remove_invalid_characters(text: str) -> str:
    """Remove control characters, zero-width spaces and the lone surrogates that UTF-8 cannot encode."""
    return INVALID_CHARACTER.sub("", text)


def format_block_quote(match: re.Match[str]) -> str:
    lines = remove_html_tags(match[1]).splitlines()
    return "\n" + "".join(f"> {line.strip()}\n" for line in lines if line.strip()) + "\n"


def remove_html_tags(text: str) -> str:
    """Remove the common HTML tags. A block quote becomes Markdown's, so that it is still known to be quoted."""
    stripped = HTML_TAG.sub("", LINE_BREAK_TAG.sub("\n", BLOCK_QUOTE_ELEMENT.sub(format_block_quote, text)))
    return text if stripped == text else stripped.strip()


def clean_text(text: str, has_markdown: bool) -> str:
    if "<" in text:
        text = remove_html_tags(text)
    if "&" in text:
        text = ENTITY.sub(lambda match: html.unescape(f"&{match[1]};"), text)
    text = remove_invalid_characters(text)
    if not has_markdown:
        return text
    for trigger, pattern, replacement in MARKDOWN_RULES:
        if trigger in text:
            text = pattern.sub(replacement, text)
    return text.strip()


def find_quoted_ranges(text: str) -> tuple[tuple[int, int], ...]:
    return tuple(match.span() for match in QUOTED_LINE.finditer(text)) if ">" in text else ()
