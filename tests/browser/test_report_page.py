import pytest
from playwright.sync_api import expect

from core.culture.studies import list_studies
from tests.report.reported import MARKUP, save_two_studies


def saved(page, button, file):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).first.click()
    download.value.save_as(file)
    return file


@pytest.mark.slow
def test_report_compare_rename_delete_and_restore(start_app, visit, workspace, tmp_path):
    save_two_studies(workspace)
    page = visit(f"{start_app().url}/report")

    report = visit(saved(page, "Download the report", tmp_path / "report.html").as_uri())
    expect(report.get_by_role("heading", name="Study: rewrites")).to_be_visible()
    expect(report.locator("figure svg").first).to_contain_text("japanese")
    assert "studies=rewrites" in page.url

    page.get_by_role("tab", name="Compare studies").click()
    expect(page.get_by_text("were extracted differently (precision)")).to_be_visible()
    assert "source · tales" in saved(page, "SVG", tmp_path / "a.svg").read_text(encoding="utf-8")
    assert saved(page, "PNG", tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")

    page.get_by_role("tab", name="Back up").click()
    backup = saved(page, "Download a backup", tmp_path / "backup.zip")

    page.get_by_role("tab", name="Rename or delete").click()
    page.get_by_role("textbox", name="New name").fill(MARKUP)
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_text(f"Renamed rewrites to {MARKUP}")).to_be_visible()
    page.get_by_test_id("stPopoverButton").click()
    page.get_by_role("button", name="Delete this study").click()
    expect(page.get_by_text("Every verdict is kept.")).to_be_visible()
    assert list(list_studies(workspace)["study"]) == ["tales"]

    page.get_by_role("tab", name="Back up").click()
    page.locator("input[type=file]").set_input_files(backup)
    page.get_by_role("button", name="Replace this workspace").click()
    expect(page.get_by_text("Restored backup.zip")).to_be_visible()
    assert list(list_studies(workspace)["study"]) == ["rewrites", "tales"]
