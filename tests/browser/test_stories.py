import pytest
from playwright.sync_api import expect

from core.corpora.collections import list_corpora
from core.corpora.files import read_records

MARKUP = "Pay $5, then $8; 2*3*4 <b>x</b> ![](x) :red[x]"


@pytest.mark.slow
def test_upload_paste_download_and_delete(start_app, visit, workspace):
    page = visit(f"{start_app().url}/stories")

    page.get_by_role("tab", name="Paste a story").click()
    page.get_by_role("textbox", name="Title").fill(MARKUP)
    page.get_by_role("textbox", name="Story").fill(f"Once: {MARKUP}")
    page.get_by_role("button", name="Add story").click()
    expect(page.get_by_test_id("stText")).to_have_text(f"Once: {MARKUP}")
    expect(page.get_by_test_id("stText")).to_be_visible()

    page.get_by_role("tab", name="Upload files").click()
    table = {"name": "a.csv", "mimeType": "text/csv", "buffer": b"id;reply\n007;He ate kheer.\n"}
    page.locator("input[type=file]").set_input_files(table)
    expect(page.get_by_role("button", name="Remove a.csv")).to_be_visible()
    page.get_by_role("textbox", name="Model").fill("m")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("alert")).to_contain_text("no column of text")
    page.get_by_text("More options", exact=True).click()
    page.get_by_role("textbox", name="Text column").fill("reply")
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_text("1 source · 1 output")).to_be_visible()

    with page.expect_download() as saved:
        page.get_by_role("button", name="Texts as CSV").click()
    records = read_records("a.csv", saved.value.path().read_bytes())
    assert [(record.title, record.model) for record in records] == [(MARKUP, ""), ("", "m")]

    page.get_by_role("button", name="Delete").click()
    confirm = page.get_by_role("button", name="Delete collection")
    expect(confirm).to_be_visible()
    assert len(list_corpora(workspace)) == 2
    confirm.click()
    expect(page.get_by_text("Model-written tales")).to_be_visible()
    assert list(list_corpora(workspace)["corpus"]) == ["sample"]
