"""The HTML report, in Chromium where it is installed, and what notebooks show."""

import html
import json
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

import tamis
from tamis.formats import html_report

HELPERS = """
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
const header = (name) => document.querySelector(`th[data-column=${name}]`);
const column = (name) => texts(`td:nth-child(${header(name).cellIndex + 1})`);
const type = (id, value) => Object.assign($(id), { value }).dispatchEvent(new Event("input"));
"""


@pytest.fixture
def browse(tmp_path):
    """Opens a report, runs a function body in it, and gives what that returns."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")

    def run(report, body):
        # The page's policy would refuse this script, and would cover up a failure to escape text.
        page = re.sub(r"<meta http-equiv=.*", "", report.read_text("utf-8"), count=1)
        script = (
            f"{HELPERS} document.documentElement.textContent = JSON.stringify((() => {{{body}}})())"
        )
        (tmp_path / "driven.html").write_text(f"{page}<script>{script}</script>", "utf-8")
        return json.loads(html.unescape(re.sub("</?html.*?>", "", dump(tmp_path / "driven.html"))))

    def dump(path):
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
        flags += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path}/profile"]
        command = [chromium, *flags, "--dump-dom", path.as_uri()]
        process = subprocess.run(command, capture_output=True, check=True, timeout=300)
        return process.stdout.decode().removeprefix("<!DOCTYPE html>")

    run.dump = dump
    return run


def test_the_page_runs_under_its_own_policy_and_loads_nothing(browse, hits, tmp_path):
    hits.write(tmp_path / "report.html")
    assert not re.search(r"\b(src|href)=|url\(|@import", (tmp_path / "report.html").read_text())
    assert f">{len(hits.domains)} domains of 5 profiles" in browse.dump(tmp_path / "report.html")


def test_sorting_filtering_and_alignments(browse, crowd, contigs, tmp_path):
    hits = tamis.search(crowd.profiles, contigs, translate=1, alignments=True)
    hits.write(tmp_path / "report.html")
    seen = browse(
        tmp_path / "report.html",
        """
        const seen = { scores: column("domain_score"), bars: texts(".bar.weak title") };
        header("ali_from").click();
        seen.starts = column("ali_from");
        type("search", "CONTIG1 tail");
        seen.found = column("ali_from");
        all("tbody tr")[column("strand").indexOf("-")].click();
        return { ...seen, alignment: texts("pre")[0], drawn: all("#diagram polygon").length };
        """,
    )
    rows = sorted(hits.domains, key=lambda row: row["ali_from"])
    assert seen["scores"] == [f"{x:.2f}" for x in sorted(hits.domains["domain_score"])[::-1]][:100]
    assert [int(n.replace(",", "")) for n in seen["starts"]] == [r["ali_from"] for r in rows][:100]
    assert sum(int(title.split()[-2]) for title in seen["bars"]) == len(rows)
    found = [row for row in rows if (row["sequence"], row["profile"]) == ("contig1", "tail")]
    assert seen["found"] == [f"{row['ali_from']:,}" for row in found]
    assert seen["drawn"] == sum(row["sequence"] == "contig1" for row in rows)

    chosen = next(row for row in found if row["strand"] == "-")
    lines = [line.split() for line in seen["alignment"].split("\n") if line.startswith("sequence")]
    assert "".join(line[2] for line in lines) == chosen["aligned_sequence"]
    assert [int(lines[0][1]), int(lines[-1][3])] == [chosen["ali_from"], chosen["ali_to"]]


def test_text_stays_text(browse, cli, awkward_hits, awkward_texts, tmp_path):
    awkward_hits.write(tmp_path / "hits.csv")
    title = "</title><b>{{ 1 + 1 }}</b><!-- rows -->\n"
    cli("report", tmp_path / "hits.csv", "-o", tmp_path / "report.html", "--title", title)
    seen = browse(
        tmp_path / "report.html",
        """
        const headings = all("tbody tr").map((row) => (row.click(), texts("h2")[0]));
        return [headings, column("description"), texts("h1")[0], all("b, #markup").length];
        """,
    )
    expected = [" ".join(text.split()) for text in awkward_texts]
    assert seen == [expected, expected, title, 0]


def test_a_hundred_thousand_hits_make_one_page_of_rows(browse, tmp_path):
    rows = (f"s{n // 3}\t400\tf{n % 997}\t{n * 7919 % 10**5 / 100}\t5\t90\n" for n in range(10**5))
    header = "sequence\tsequence_length\tprofile\tdomain_score\tali_from\tali_to\n"
    (tmp_path / "hits.tsv").write_text(header + "".join(rows))
    tamis.read_table(tmp_path / "hits.tsv").write(tmp_path / "report.html")
    seen = browse(
        tmp_path / "report.html",
        """
        $("next").click();
        const seen = [texts("#pages")[0], all("tbody tr").length, column("domain_score")[0]];
        type("least", 999.5);
        return [...seen, texts("#summary")[0]];
        """,
    )
    summary = "100,000 domains of 997 profiles in 33,334 sequences; 50 shown"
    assert seen == ["1,000", 100, "998.99", summary]


def test_no_hits_make_a_report(browse, cli, crowd, tmp_path):
    cli("scan", crowd.profiles, "-", "-o", tmp_path / "report.html", input=">a\nMKV\n")
    assert ">0 domains of 0 profiles" in browse.dump(tmp_path / "report.html")


def test_what_cannot_be_a_report_is_refused(cli, hits, tmp_path, monkeypatch):
    hits.per_hit.write(tmp_path / "hits.tsv")
    process = cli("report", tmp_path / "hits.tsv", "-o", tmp_path / "report.html", status=1)
    assert "hits.tsv: a report needs a table of domains" in process.stderr
    monkeypatch.setattr(html_report, "MAX_DOMAINS", 10)
    with pytest.raises(tamis.InputError, match="at most 10 domains"):
        hits.write(tmp_path / "report.html")
    assert not (tmp_path / "report.html").exists()


class Page(HTMLParser):
    def __init__(self, shown):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(shown._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)

    def handle_data(self, data):
        self.text += data


def test_notebooks_show_text_as_text(awkward_hits, awkward_texts):
    alignment = tamis.Alignment.from_rows({"<i>a</i>": "MK<i>", "b": "MK-V."})
    for shown, texts in [
        (awkward_hits, awkward_texts),
        (awkward_hits.architectures(), ["=<b>a;b</b>"]),
        (awkward_hits.profiles[0], ["=<b>a;b</b>", "<i>it</i>", "50 nodes"]),
        (alignment, ["<i>a</i>  MK<i>", "b         MK-V."]),
    ]:
        page = Page(shown)
        assert all(text in page.text for text in texts)
        assert not {"i", "script"} & set(page.tags)


def test_notebooks_show_only_the_start(any_hits):
    page = Page(any_hits)
    assert page.tags.count("tr") == 1 + min(len(any_hits.domains), 20)
    assert f"{len(any_hits.domains)} domains" in page.text
