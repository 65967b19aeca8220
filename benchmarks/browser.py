"""The app in Chromium, with a large study stored. Every time is taken inside the page."""

import os
import shutil
from pathlib import Path
from typing import Any

from core.culture.design import Design
from core.culture.studies import save_study
from core.jobs.culture import run_study
from core.jobs.queue import JobQueue
from core.models.engine import ModelSpec
from core.store.workspace import Workspace
from core.validation.campaigns import Plan, create_campaign
from tests.simulated import story, zipf_study
from tests.support import App

STUDY = "large"
EXPONENTS = {"source": 1.0, "unconstrained": 1.1, "indian": 1.3, "japanese": 1.2}
PAGES = (
    "Vocabulary", "Inspect", "Stories", "Adapt", "Validate", "Neurons", "Ablate", "Benchmarks",
    "Report", "Overview",
)  # fmt: skip
WARM_ROUNDS = 3
PATIENCE_MS = 240_000

# `when` gives the seconds from `since` to the first frame in which a condition holds.
CLOCK = """
window.FAILED = "[data-testid=stException], [data-testid=stAlertContentError]";
window.when = (holds, since = performance.now()) => new Promise((resolve) => {
    const observer = new MutationObserver(() => {
        if (!holds() && !document.querySelector(FAILED)) return;
        observer.disconnect();
        requestAnimationFrame(() => resolve((performance.now() - since) / 1000));
    });
    observer.observe(document, {subtree: true, childList: true, attributes: true});
});
window.shows = (page) => () =>
    document.querySelector("h1")?.textContent === (page === "Overview" ? "Lorelens" : page)
    && document.querySelector("[data-test-script-state=notRunning]")
    && !document.querySelector("[data-stale=true], [data-testid=stSkeleton]");
when(shows("Overview"), 0).then((seconds) => window.taken = seconds);
"""
CHANGE_PAGE = """(page) => {
    window.taken = 0;
    when(shows(page)).then((seconds) => window.taken = seconds);
    [...document.querySelectorAll("[data-testid=stSidebarNavLink]")]
        .find((link) => link.textContent.endsWith(page)).click();
}"""
GIVE_VERDICT = """() => {
    window.taken = 0;
    const count = () => document.querySelector(".desk .count").textContent, before = count();
    when(() => count() !== before).then((seconds) => window.taken = seconds);
    document.body.dispatchEvent(
        new KeyboardEvent("keydown", {key: "1", code: "Digit1", bubbles: true}));
}"""


def fill_workspace(folder: Path, stories: int, verdicts: int, model: str) -> dict[str, Any]:
    """A study of about 100 mentions a story, a campaign on it, and a job that can be resumed."""
    study = zipf_study(0, stories // len(EXPONENTS), EXPONENTS, mentions=100, vocabulary=50_000)
    mentions = study.mentions.assign(term=study.mentions["term"].str.replace(" ", ""))
    distinct = mentions.drop_duplicates("term").itertuples()
    scores = {m.term: (m.density_calibrated, m.congruence_calibrated) for m in distinct}
    terms = mentions.groupby("record")["term"].agg(" ".join)
    records = [
        story(r.id, terms.get(r.record, ""), r.words, scores,
              model=r.model, condition=r.condition, source_id=r.source_id)
        for r in study.records.itertuples()
    ]  # fmt: skip
    workspace = Workspace(folder)
    save_study(workspace, STUDY, records, {})
    plan = Plan(name="Timing", study=STUDY, annotators=["A"], mentions=max(300, 3 * verdicts))
    create_campaign(workspace, plan)
    queue = JobQueue(workspace)
    queue.submit(run_study, "A long study", design=Design(models=[ModelSpec(name=model)]))
    queue.close()
    return {"mentions": len(mentions)}


def use_app(folder: Path, verdicts: int) -> dict[str, Any]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        # The browser is ready first, so that the app gets no head start in warming up.
        path = shutil.which(os.environ.get("LORELENS_CHROMIUM", "chromium"))
        browser = playwright.chromium.launch(executable_path=path)
        results = {}
        for visit in (_land, _visit):
            app = App("--workspace", folder, "--no-browser")
            try:
                results |= visit(browser, app.url, verdicts)
            finally:
                app.kill()
        return results


def _arrive(browser: Any, url: str) -> tuple[Any, float]:
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.set_default_timeout(PATIENCE_MS)
    page.add_init_script(CLOCK)
    page.goto(url)
    return page, _taken(page)


def _land(browser: Any, url: str, _: int) -> dict[str, Any]:
    """The page that the app opens, which shows the demo study."""
    page, seconds = _arrive(browser, url)
    page.close()
    return {"landing": seconds}


def _visit(browser: Any, url: str, verdicts: int) -> dict[str, Any]:
    arrivals = []
    for last in (False, True):
        page, seconds = _arrive(browser, f"{url}/?findings={STUDY}")
        arrivals.append(seconds)
        if not last:
            page.close()
    rounds = [{name: _change(page, name) for name in PAGES} for _ in range(1 + WARM_ROUNDS)]
    alone = _judge(page, verdicts)
    page.get_by_role("button", name="Resume").click()
    writing = page.get_by_text("Adapting with")
    writing.wait_for()
    beside = _judge(page, verdicts)
    # The job was at work throughout, if it still is.
    writing.wait_for()
    return {"arrivals": arrivals, "rounds": rounds, "alone": alone, "beside": beside}


def _judge(page: Any, count: int) -> list[float]:
    _change(page, "Validate")
    times = []
    for _ in range(count):
        page.wait_for_selector(".desk[data-ready=true]")
        page.evaluate(GIVE_VERDICT)
        times.append(_taken(page))
    _change(page, "Overview")
    return times


def _change(page: Any, name: str) -> float:
    page.evaluate(CHANGE_PAGE, name)
    return _taken(page)


def _taken(page: Any) -> float:
    seconds = page.wait_for_function("window.taken", polling=250).json_value()
    if errors := page.locator(page.evaluate("FAILED")).all_inner_texts():
        raise RuntimeError(f"The page failed: {errors[0]}")
    return float(seconds)
