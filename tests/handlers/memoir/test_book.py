import random
import subprocess
import time
from io import BytesIO
from xml.etree import ElementTree
from zipfile import ZipFile, is_zipfile

import docx
import pytest
from markdown_it import MarkdownIt

from domain.life import STAGES, Draft
from handlers.memoir.book.formats import FORMATS
from handlers.memoir.book.layout import lay_out
from handlers.memoir.book.manuscript import Chapter, Manuscript
from tests.support.programs import require

MARKUP = "<script>alert(1)</script> &amp; ]]> {{ 7 * 7 }} [a](b) ![c](d) *e* `f` \\"
every_format = pytest.mark.parametrize("name", FORMATS)


def told(*texts, slot="place"):
    return [Draft("childhood", text, slot) for text in texts]


def book(*chapters, language="zh", title="我这一生", author="王秀兰", heading="枣树"):
    return Manuscript(
        id="m1",
        title=title,
        author=author,
        language=language,
        updated_at="2024-01-01T12:00:00.000Z",
        chapters=[Chapter(stage, heading, passages) for stage, passages in zip(STAGES, chapters, strict=False)],
    )


def paragraphs(passages):
    return lay_out(book(passages)).chapters[0].paragraphs


def part(archive, path):
    return ZipFile(BytesIO(archive)).read(path).decode()


def read_back(name, manuscript):
    """The headings, contents and paragraphs, as a reader of that format finds them."""
    content = FORMATS[name].render(manuscript)
    if name == "docx":
        return [paragraph.text for paragraph in docx.Document(BytesIO(content)).paragraphs]
    if name == "md":
        pages = [f"<body>{MarkdownIt().enable(['table', 'strikethrough']).render(content.decode())}</body>"]
    elif name == "html":
        pages = [content[content.index(b"<body>") : content.index(b"</html>")]]
    else:
        pages = [part(content, path) for path in ZipFile(BytesIO(content)).namelist() if path.endswith(".xhtml")]
    elements = [element for page in pages for element in ElementTree.fromstring(page).iter()]
    return ["".join(each.itertext()) for each in elements if each.tag.split("}")[-1] in ("h1", "h2", "li", "p")]


def test_short_passages_of_one_slot_run_together():
    passages = told("我生在北京", "院里有棵枣树。") + told("I had a sister", "She sang!", slot="people")
    assert paragraphs(passages) == ["我生在北京。院里有棵枣树。", "I had a sister. She sang!"]


def test_long_passages_and_own_lines_stand_alone():
    long = "很长。" * 50
    passages = told("前。", long, "床前明月光\r\n\n疑是地上霜", " \n", "后。")
    assert paragraphs(passages) == ["前。", long, "床前明月光", "疑是地上霜", "后。"]


def test_paragraphs_stay_readable_and_keep_every_word_in_order():
    texts = [f"这是第{number}句。" for number in range(500)]
    result = paragraphs(told(*texts))
    assert "".join(result) == "".join(texts)
    assert 150 < max(map(len, result)) < 300


@every_format
@pytest.mark.parametrize(
    ("language", "contents", "label"), [("zh", "目录", "第二章"), ("en", "Contents", "Chapter Two")]
)
def test_a_book_has_a_title_contents_and_numbered_chapters(name, language, contents, label):
    lines = read_back(name, book(told("甲。"), [], told("乙。"), language=language))
    assert lines[0] == "我这一生"
    assert "王秀兰" in lines[1]
    assert lines[2] == contents
    assert lines[4] == lines[7]
    assert lines[7].startswith(label) and lines[7].endswith("枣树")
    assert lines[6::2] == ["甲。", "乙。"]


@every_format
@pytest.mark.parametrize(("language", "words"), [("zh", "还没有动笔"), ("en", "Nothing is written yet")])
def test_an_empty_book_says_so(name, language, words):
    assert words in read_back(name, book(language=language, title="", author=""))[1]


@every_format
def test_titles_and_names_stay_text(name):
    hostile = f"{MARKUP}\x00\ufffe\n# x #"
    lines = read_back(name, book(told("好。"), title=hostile, author=hostile, heading=hostile))
    assert sum(f"{MARKUP} # x #" in line for line in lines) == 4


@every_format
def test_any_passage_stays_text(name):
    pieces = [
        *"\\`*_[]()<>&#|~$-+=!.:\"' \t\n\r\x00\x0b\x1b\x85\u2028\ud800\ufffe\uffff字a😀",
        "1.",
        "2) ",
        "---",
        MARKUP,
    ]
    chance = random.Random(3)
    passages = told(*("".join(chance.choices(pieces, k=chance.randint(1, 6))) + "\n完" for _ in range(1000)))
    assert read_back(name, book(passages))[5:] == paragraphs(passages)


def test_the_page_needs_nothing_from_outside():
    page = FORMATS["html"].render(book(told("好。"))).decode()
    assert '<html lang="zh-CN">' in page
    assert [needs for needs in ("<script", "<link", "src=", "url(", "@import", "http") if needs in page] == []


def test_word_is_told_how_to_set_chinese():
    styles = part(FORMATS["docx"].render(book(told("好。"))), "word/styles.xml")
    for setting in ('w:eastAsia="SimSun"', 'w:eastAsia="zh-CN"', 'w:firstLineChars="200"', '<w:jc w:val="both"/>'):
        assert setting in styles


@pytest.mark.parametrize(
    "manuscript",
    [book(told(MARKUP + "\x01\ufffe"), told("好。"), heading=""), book(language="en", title="", author="")],
    ids=["written", "empty"],
)
def test_the_epub_passes_epubcheck(manuscript, tmp_path):
    path = tmp_path / "book.epub"
    path.write_bytes(FORMATS["epub"].render(manuscript))
    program = require("epubcheck")
    java = [require("java"), "-XX:TieredStopAtLevel=1", "-jar"] if is_zipfile(program) else []  # Debian's is a bare jar
    checked = subprocess.run([*java, program, "--failonwarnings", path], capture_output=True, text=True, timeout=120)
    assert checked.returncode == 0, checked.stdout + checked.stderr


@every_format
def test_a_long_life_renders_quickly(name):
    manuscript = book(*[told(*(f"第{number}件事，说来话长。" * 10 for number in range(1000)))] * 5)
    start = time.process_time()
    assert FORMATS[name].render(manuscript)
    assert time.process_time() - start < 2
