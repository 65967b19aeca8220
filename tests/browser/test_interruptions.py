import resource
import sys
from contextlib import closing

import psutil
import pytest
from playwright.sync_api import expect

from core.culture.studies import load_records
from core.jobs.culture import run_study
from core.jobs.queue import JobQueue
from core.validation.invites import Seat, invite
from core.validation.verdicts import load_verdicts
from tests.support import wait_until
from tests.validation.support import start_campaign, tricky_study

UNLIMITED = resource.RLIM_INFINITY


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
@pytest.mark.slow
def test_the_app_through_a_full_disk_a_killed_worker_and_its_own_death(
    workspace, teller, start_app, visit
):
    def saved():
        return workspace.rows("SELECT count(*) FROM cache")[0][0]

    def until_saved(replies):
        teller.turns.release(replies - saved() + 1)
        wait_until(lambda: saved() >= replies, 300)

    with closing(JobQueue(workspace)) as queue:
        queue.submit(run_study, "Study", design=teller.design)
    tricky_study(workspace)
    start_campaign(workspace)
    app = start_app()
    server = psutil.Process(app.process.pid)

    page = visit(f"{app.url}/?invite={invite(workspace, Seat('Pilot', 'A'))}")
    page.wait_for_selector(".desk[data-ready=true]")
    server.rlimit(resource.RLIMIT_FSIZE, (0, UNLIMITED))
    page.keyboard.press("1")
    expect(page.get_by_role("alert")).to_contain_text("File too large")
    server.rlimit(resource.RLIMIT_FSIZE, (UNLIMITED, UNLIMITED))
    page.get_by_role("button", name="Continue").click()
    page.wait_for_selector(".desk[data-ready=true]")
    expect(page.locator(".desk .count")).to_contain_text("0 of 3")
    page.keyboard.press("2")
    expect(page.locator(".desk .status")).to_contain_text("Saved")

    page.goto(app.url)
    resume = page.get_by_role("button", name="Resume")
    resume.click()
    until_saved(3)
    [worker] = server.children()
    worker.rlimit(resource.RLIMIT_FSIZE, (0, UNLIMITED))
    teller.turns.release()
    expect(page.get_by_role("alert").filter(has_text="File too large")).to_be_visible()
    worker.rlimit(resource.RLIMIT_FSIZE, (UNLIMITED, UNLIMITED))
    resume.click()
    until_saved(8)
    worker.kill()
    expect(page.get_by_text("The model process ended")).to_be_visible()
    resume.click()
    until_saved(12)
    [worker] = server.children()
    server.kill()
    app.process.wait()
    wait_until(lambda: not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE)

    kept, asked = saved(), len(teller.asked)
    teller.turns.release(100)
    with closing(JobQueue(workspace)) as queue:
        [job] = queue.batch_jobs()
        queue.resume(job.id)
        wait_until(lambda: not queue.get(job.id).active, 300)
    assert len(teller.asked) - asked == 60 - kept
    assert len(load_records(workspace, "told")) == 90
    assert [verdict.verdict for verdict in load_verdicts(workspace, history=True)] == ["not_csi"]
