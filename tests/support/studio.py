"""Acting in a real Label Studio: through its API, and in Chromium."""

import os
import shutil
from contextlib import contextmanager
from functools import cache

import httpx
from playwright.sync_api import Error, sync_playwright

from firsthand.annotate.accounts import signed_in


def project_link(login):
    """Of a `Login` or a `Queue`."""
    return getattr(login, "project_link", None) or login.link


def project_of(login):
    return int(project_link(login).split("/projects/")[1].split("/")[0])


def api(server):
    headers = {"Authorization": f"Token {server.token}"}
    return httpx.Client(base_url=server.url, headers=headers, trust_env=False, timeout=120)


def tasks_of(server, login):
    with api(server) as http:
        query = {"exportType": "JSON", "download_all_tasks": True}
        tasks = http.get(f"/api/projects/{project_of(login)}/export", params=query).json()
    return sorted(tasks, key=lambda task: task["id"])


@cache
def _logged_in(url, email, password):
    with signed_in(url, "/user/login/", email, password) as session:
        return {"base_url": url, "cookies": session.cookies, "headers": session.headers}


def session_of(server, login):
    credentials = _logged_in(server.url, login.email, login.password)
    return httpx.Client(**credentials, trust_env=False, timeout=120)


def result(**controls):
    """A form's result. Typed text is given as a list, ticks as a tuple, and a mark as its frame."""

    def part(value):
        if isinstance(value, list):
            return {"type": "textarea", "value": {"text": value}}
        if isinstance(value, int | float):
            ranges = [{"start": value, "end": value}]
            marked = {"ranges": ranges, "timelinelabels": ["Speak up"]}
            return {"type": "timelinelabels", "value": marked}
        ticks = list(value) if isinstance(value, tuple) else [value]
        return {"type": "choices", "value": {"choices": ticks}}

    return [{"from_name": name, "to_name": "video"} | part(v) for name, v in controls.items()]


def submit(session, task, skip=False, seconds=8.0, **controls):
    body = {"result": result(**controls), "was_cancelled": skip, "lead_time": seconds}
    sent = session.post(f"/api/tasks/{task['id']}/annotations/", json=body)
    return sent.raise_for_status().json()["id"]


@contextmanager
def browser_page(allowed, **options):
    """A laptop-sized page that can load only addresses that start with `allowed`."""
    names = [os.environ.get("FIRSTHAND_BROWSER", "chromium"), "chromium-browser", "google-chrome"]
    path = next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        page = browser.new_page(viewport={"width": 1366, "height": 768}, **options)
        page.set_default_timeout(30_000)
        page.route(lambda url: not url.startswith(allowed), lambda route: route.abort())
        yield page
        browser.close()


@contextmanager
def labelling(server, login, by_form=False):
    """The annotator's first task, after reading the instructions. Logging in `by_form` takes
    seconds, so most tests go on in the session that the API already has."""
    with browser_page(server.url) as page:
        if not by_form:
            jar = _logged_in(server.url, login.email, login.password)["cookies"].jar
            page.context.add_cookies(
                [{"name": c.name, "value": c.value, "url": server.url} for c in jar]
            )
        page.goto(project_link(login))
        if by_form:
            page.fill("#email", login.email)
            page.fill("#password", login.password)
            page.click("button[type=submit]")
        _dismiss_instructions(page)
        yield page


def _dismiss_instructions(page):
    page.get_by_text("Labeling Instructions").wait_for()
    page.keyboard.press("Escape")
    page.get_by_text("Labeling Instructions").wait_for(state="hidden")


def visit(page, queue):
    """Go on to another of the annotator's projects."""
    try:
        page.goto(queue.link)
    except Error:  # the page was itself moving on, after its project's last task
        page.goto(queue.link)
    _dismiss_instructions(page)


def send(page):
    with page.expect_response(lambda r: "/annotations" in r.url and r.status == 201):
        page.get_by_role("button", name="submit").first.click()
