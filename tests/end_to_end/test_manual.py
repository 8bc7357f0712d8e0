import re

from harness import ROOT


def test_every_situation_says_where_it_is_tested_and_names_known_warnings():
    page = (ROOT / "docs/situations.md").read_text()
    rows = re.findall(r"(?m)^\| (?!Situation).* \| (.*) \| (.*) \|$", page)
    assert len(rows) > 50
    assert {place for _, place in rows} == {"GPU", "Simulation", "Both"}
    codes = {code for result, _ in rows for code in re.findall(r"`([a-z_]+_[a-z]+)`", result)}
    warnings = (ROOT / "docs/troubleshooting.md").read_text()
    assert len(codes) > 15
    assert {code for code in codes if f"`{code}`" not in warnings} == set()


def test_every_warning_code_is_in_the_manual():
    sources = [*ROOT.glob("analysis/**/*.cpp"), *ROOT.glob("launcher/**/*.cpp")]
    opening = r'\{\s*"([a-z]+(?:_[a-z]+)+)",\s*(?:fmt::format|"[A-Z](?!.*Unit::)|message|std::move)'
    codes = {code for file in sources for code in re.findall(opening, file.read_text())}
    manual = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    assert len(codes) > 20
    assert {code for code in codes if f"`{code}`" not in manual} == set()


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
        return {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}

    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        prose = re.sub(r"(?s)```.*?```", "", page.read_text())
        for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / file if file else page
            assert target.exists(), (page.name, file)
            assert not anchor or anchor in anchors(target), (page.name, file, anchor)


def test_the_readme_lists_every_page():
    listed = re.findall(r"(?m)^\| \[.*?\]\(docs/(.*?)\)", (ROOT / "README.md").read_text())
    assert sorted(listed) == sorted(page.name for page in ROOT.glob("docs/*.md"))
