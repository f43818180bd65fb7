"""The installed manual, cut into code blocks and prose."""
import re
from collections import namedtuple

from installation import MANUAL

FENCE = re.compile(r"^```(\w*) ?(\S*)\n(.*?)^```\n", re.MULTILINE | re.DOTALL)

# A block may name its file after its language, as in "```yaml cooling.yaml".
Block = namedtuple("Block", "language file text")

PAGES = sorted(MANUAL.rglob("*.md"))


def blocks(page):
    return [Block(*match) for match in FENCE.findall(page.read_text())]


def prose(page):
    return FENCE.sub("", page.read_text())


def spans(page):
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def links(page):
    return re.findall(r"\]\(([^)]+)\)", re.sub(r"`[^`]+`", "", prose(page)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
