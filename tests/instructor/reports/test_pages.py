"""Pages show what was written, run nothing, and name only those whom they should."""

import re
from html.parser import HTMLParser

import pytest

from helpers.instructor.reports.markdown import NO_IMAGE, markdown_html
from tests.instructor.handing_in import (
    LESSON,
    RIGHT,
    WRONG,
    as_bytes,
    column,
    essay,
    mark,
    page,
    started,
    worked,
    zip_of,
)


def test_report_counts_outcomes_and_groups_one_mistake_with_different_numbers(grade_files, out):
    off_by = "def share_correct(truth, prediction):\n    return (truth == prediction).mean() - {}"
    answers = [RIGHT, off_by.format(0.1), off_by.format(0.2), WRONG]
    grade_files({f"s{number}.ipynb": started(answer) for number, answer in enumerate(answers)})
    report = (out / "report.html").read_text(encoding="utf-8")
    assert 'title="1 correct"' in report and 'title="3 not yet"' in report
    assert report.index("<b>2 ×</b> For the truth") < report.index("<b>1 ×</b> You count")


def test_names_answers_and_errors_stay_text(grade_files, out):
    markup = "<img src=x onerror=alert(1)>"
    name = f"=1+1/../{markup}"
    answers = {
        "bad_share_per_fold": f"def bad_share_per_fold(*_):\n    raise ValueError('`{markup}` {markup}')"
    }
    answers["credit_roles"] = f"raise ValueError('{markup}')"
    notebook = worked(LESSON, answers, written=[f"{markup} {{{{ 7 * 7 }}}} \ud800"], student=name, brief=True)
    grade_files(zip_of(out.with_name("class.zip"), {"x.ipynb": notebook, f"a{markup}.pdf": b"%PDF"}))
    pages = list(out.rglob("*.html"))
    assert {page.parent for page in pages} == {out, out / "feedback"} and len(pages) == 4
    text = "".join(page.read_text(encoding="utf-8") for page in pages)
    assert [attributes for tag, attributes in elements(text) if tag == "img"] == [{"src": NO_IMAGE}]
    assert "&lt;img" in text and "{{ 7 * 7 }}" in text
    assert f"'{name}" in column(out, "status")


def elements(html):
    found, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.append((tag, dict(attributes)))
    parser.feed(html)
    return found


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("**bold**", "<strong>bold</strong>"),
        ("| a |\n| - |\n| 1 |", "<td>1</td>"),
        (r"$\frac{a}{b}$", "<mfrac><mrow><mi>a</mi></mrow><mrow><mi>b</mi></mrow></mfrac>"),
        ("Text\n$$a_1 * b_2 * c$$", '<math display="block">'),
        ("\\begin{align}a&=b\\end{align}", "<mtable"),
        (r"$\left( <b>$", r"<code>\left( &lt;b&gt;</code>"),
        (r"$\def\a{\a\a}\a$", r"<code>\def"),
        (r"$$\begin{aligned}a&=b\\c&=d\end{aligned}$$", "<mtable"),
        pytest.param(f"${'{' * 50_000}x{'}' * 50_000}$", "<code>{{{", id="too deep"),
        pytest.param(f"${'{' * 1499}x$", "<code>{{{", id="deepest"),
        ("It costs $5 or $6.", "It costs $5 or $6."),
        ("p < 0.05 and q > 1", "p &lt; 0.05 and q &gt; 1"),
        ("![](attachment:one)", 'src="data:image/png;base64,AAAA"'),
    ],
)
def test_markdown_shows_as_in_jupyter(text, expected):
    assert expected in markdown_html(text, {"attachment:one": "data:image/png;base64,AAAA"})


@pytest.mark.parametrize(
    "text",
    [
        "<script>alert(1)</script><style>body {display: none}</style>",
        "<svg onload=alert(1)><a href='javascript:alert(1)'><text>x</text></a></svg>",
        "[x](javascript:alert(1)) <a href='data:text/html,x'>x</a> <a href='/settle'>x</a>",
        "![](https://example.org/x.png) <img src='//example.org/x.png' srcset='x.png'>",
        "<iframe src='/'></iframe><form action='/'><button data-how=ignore>x</button></form><base href='/x'>",
        "<span id=banner class=card style='position: fixed; background: url(x)'>x</span></div></section>",
        "<math href='javascript:alert(1)'><mtext><table><mglyph><style><img src=x onerror=alert(1)>",
        r"$\text{<img src=x onerror=alert(1)>}$ $\href{javascript:alert(1)}{x}$",
    ],
)
def test_markup_can_run_load_and_imitate_nothing(text):
    html = markdown_html(text)
    assert {tag for tag, _ in elements(html)} <= {
        "p",
        "a",
        "img",
        "span",
        "math",
        "mrow",
        "mi",
        "mtext",
        "table",
        "code",
    }
    given = {
        name
        for _, attributes in elements(html)
        for name, value in attributes.items()
        if value not in ("", NO_IMAGE)
    }
    assert given <= {"rel", "target", "display"}
    assert "</section>" not in html and "</div>" not in html


def test_class_report_names_nobody_and_the_instructors_list_names_all(grade_files, out, roster):
    raises = "def share_correct(truth, prediction):\n    open('/home/alpha/data.csv')"
    returns = "def share_correct(truth, prediction):\n    return 'Student Beta'"
    files = {"x.ipynb": started(raises, "Student Alpha"), "y.ipynb": started(returns, "Student Beta")}
    listed = roster("name\nStudent Alpha\nStudent Beta\nStudent Gamma\nStudent Delta")
    grade_files(files | {"Student Delta.ipynb": b"{"}, roster=listed)
    assert "raised FileNotFoundError" in page(out, "report.html")
    assert not re.search("alpha|beta|gamma|delta|href", page(out, "report.html"), re.IGNORECASE)
    assert re.search("To review.*Delta.*Missing</h2>.*?Gamma</p>", page(out, "attention.html"), re.DOTALL)


def test_feedback_has_the_total_and_the_reasons_for_changed_points(essays, out):
    for question, points in [("1A", 2), ("1B", 1), ("credit_roles", 1), (LESSON, -0.5)]:
        mark(out, "a", question, points=points, comment=f"<Why> {question}")
    feedback = page(out, "feedback/a.html")
    assert "Total: 3.5 of 10" in feedback and feedback.count("&lt;Why&gt;") == 4
    assert "Why" not in page(out, "feedback/b.html")


@pytest.mark.usefixtures("unrun")
def test_feedback_shows_nothing_of_a_file_that_may_be_somebody_elses(grade_files, out, roster):
    grade_files(
        {"a_1_1_x.ipynb": essay("Secret.", student="Student B")}, roster=roster("name,id\nA,1\nStudent B,2")
    )
    assert not re.search("Secret|Student B", page(out, "feedback/A.html"))


@pytest.mark.usefixtures("unrun")
def test_class_report_shows_how_the_class_guessed(grade_files, out):
    def guessed(letter):
        return as_bytes(worked(LESSON)).replace(rb"guess(\"1.1\", \"", rb"guess(\"1.1\", \"" + letter)

    grade_files(
        {f"s{at}.ipynb": guessed(letter) for at, letter in enumerate([b"a", b"B", b"b", b"", b"mine"])}
    )
    counts = re.findall(r'title="(\d) chose (\w)"', page(out, "report.html"))
    assert [each for each in counts if each[0] != "0"] == [("1", "a"), ("2", "b")]
