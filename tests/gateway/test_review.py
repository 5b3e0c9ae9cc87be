"""The review page in Chromium, against the real service."""

import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright
from service import KEY, wait_for

from cxreport.data.phantoms.study import phantom_study
from cxreport.monitoring.log import PredictionLog, Rows
from cxreport.monitoring.settings import MonitorSettings

pytestmark = pytest.mark.integration
expect.set_options(timeout=60_000)

FRONTAL, LATERAL = phantom_study(7, 1).files
MARKUP = "<img src=/marked-up onerror=\"document.title='run'\"><b>Cough</b> &amp; <script>fever()</script>"
DRAFTS = "**/predictions/**"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def locked(browser, service):
    """In every test, no request may leave the origin or have the key in its URL, and no script fail."""
    origin = str(service.client.base_url)
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, urls, faults = context.new_page(), [], []
        context.on("request", lambda request: urls.append(request.url))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        page.on("filechooser", lambda _: None)  # interception starts late, and a key press would not wait
        page.goto(origin)
        yield page
    assert {urlsplit(url).netloc for url in urls} == {urlsplit(origin).netloc}
    assert [url for url in urls if KEY in url or "marked-up" in url] == faults == []


@pytest.fixture
def page(locked):
    locked.get_by_label("API key").fill(KEY)
    locked.keyboard.press("Enter")
    expect(locked.get_by_role("button", name="Choose files")).to_be_focused()
    return locked


def files(*images, name="image.dcm"):
    return [{"name": name, "mimeType": "application/dicom", "buffer": image} for image in images]


def choose(page, *images, **options):
    page.set_input_files("#files", files(*images, **options))


def drafted(page, *images, **options):
    with page.expect_response(DRAFTS) as answer:
        choose(page, *images, **options)
    expect(page.locator("#draft")).to_be_visible()
    return answer.value.json()


def mean_of(page, canvas, channel):
    mean = """(canvas, channel) => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return data.reduce((sum, value, at) => at % 4 === channel ? sum + value : sum, 0) * 4 / data.length;
    }"""
    return page.locator(canvas).first.evaluate(mean, channel)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def test_a_study_is_read_edited_copied_and_submitted_by_keyboard_alone(page, service):
    with page.expect_file_chooser() as chooser:
        press(page, "Enter")
    with page.expect_response(DRAFTS) as answer:
        chooser.value.set_files(files(FRONTAL, LATERAL))
    draft = answer.value.json()
    expect(page.locator("#draft")).to_be_focused()
    expect(page.locator(".sentence .text")).to_have_text([one["text"] for one in draft["sentences"]])
    shown = float(page.locator(".sentence .figure").first.inner_text().strip("<>%"))
    assert shown == pytest.approx(100 * draft["sentences"][0]["confidence"], abs=1)
    expect(page.locator("#warnings")).to_contain_text("synthetic phantoms")
    expect(page.locator("#not-assessed li")).to_have_count(len(draft["not_assessed"]) + 1)
    expect(page.locator("#not-assessed li")).to_contain_text(
        ["Mediastinal widening", "Pneumothorax", "Pleural thickening", "Anything not named"]
    )
    expect(page.locator("#not-assessed")).to_be_in_viewport(ratio=0.99)
    expect(page.locator("figure:has(canvas) b")).to_have_text(["Frontal", "Lateral"])

    assert mean_of(page, ".heat", 3) == 0
    press(page, "s", "ArrowDown", "ArrowUp")
    expect(page.locator("#legend")).to_contain_text(draft["sentences"][0]["text"])
    assert mean_of(page, ".heat", 3) > 0
    press(page, "h")
    assert mean_of(page, ".heat", 3) == 0

    grey = mean_of(page, ".picture", 0)
    press(page, "v")
    wait_for(lambda: mean_of(page, ".picture", 0) == pytest.approx(255 - grey, abs=1), 20)
    press(page, "r", "l")
    wait_for(lambda: mean_of(page, ".picture", 0) > grey + 20, 20)
    press(page, "2")
    expect(page.locator("figure:visible b")).to_have_text(["Lateral"])

    press(page, "w", "Tab", "Enter")
    variant = page.input_value("#report")
    assert variant in draft["variants"] and variant != draft["report"]
    press(page, "Control+End", "Enter")
    page.keyboard.type("Rib fracture.")
    press(page, "Tab", "Tab", "Enter")
    expect(page.locator("#outcome")).to_have_text("Copied.")
    assert page.evaluate("navigator.clipboard.readText()") == f"{variant}\nRib fracture."
    press(page, "Tab", "Enter")
    expect(page.locator("#outcome")).to_contain_text("added Fracture")
    log = PredictionLog.of(service.workspace, MonitorSettings())
    logged = Rows({"id": draft["id"]}, feedback=True)
    wait_for(lambda: log.count(logged))  # it is joined to the draft's entry, which is written a moment later
    assert log.read(logged)["added_fracture"].tolist() == [1]


def test_markup_in_an_indication_or_a_file_name_stays_text(page):
    page.get_by_label("Indication").fill(MARKUP)
    drafted(page, FRONTAL, name="<img src=marked-up>.dcm")
    expect(page.locator("#asked-text")).to_have_text(MARKUP)
    expect(page.locator("figcaption")).to_contain_text("<img src=marked-up>.dcm")
    assert page.locator("#asked-text *, figcaption img").count() == 0
    assert page.title() == "cxreport review"


def test_a_refusal_leaves_nothing_of_the_last_study_and_says_that_it_is_not_normal(page):
    page.get_by_label("Indication").fill("Cough")
    drafted(page, FRONTAL)
    drop = """() => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File(["Dear colleague"], "letter.txt"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(drop)
    expect(page.locator("#refusal")).to_be_visible()
    expect(page.locator("#refusal")).to_contain_text("not a normal result")
    expect(page.locator("#reason")).to_contain_text("not a DICOM, PNG or JPEG")
    expect(page.locator(".pane")).to_contain_text("No picture. The file is not a DICOM")
    assert page.locator("#draft:visible, #editor:visible, canvas").count() == 0
    assert page.input_value("#report") == page.input_value("#indication") == ""


def test_a_dropped_folder_is_a_study_and_one_with_no_image_is_refused(page, tmp_path):
    def drop_the_folder():
        data = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
        for kind in ("dragEnter", "dragOver", "drop"):
            devtools.send("Input.dispatchDragEvent", {"type": kind, "x": 300, "y": 300, "data": data})

    devtools = page.context.new_cdp_session(page)
    (tmp_path / "DICOMDIR").touch()
    (tmp_path / "frontal").write_bytes(FRONTAL)
    drop_the_folder()
    expect(page.locator("figure b")).to_have_text(["Frontal"])
    (tmp_path / "frontal").unlink()
    drop_the_folder()
    expect(page.locator("#reason")).to_contain_text("holds no image")
    assert page.locator("#draft:visible, figure").count() == 0


def test_a_late_draft_never_shows_beside_the_next_study(page):
    held = []
    page.route(DRAFTS, lambda route: held.append(route), times=1)
    choose(page, FRONTAL)
    expect(page.locator("canvas.picture")).to_be_visible()
    with page.expect_event("requestfailed", lambda request: request == held[0].request):
        choose(page, b"Not an image")
    expect(page.locator("#reason-code")).to_contain_text("unsupported_format")


def test_a_proxys_error_page_is_a_refusal_that_can_be_tried_again(page):
    page.route(DRAFTS, lambda route: route.fulfill(status=200, body="<h1>Sign in</h1>"), times=1)
    choose(page, FRONTAL)
    expect(page.locator("#refusal")).to_be_focused()
    press(page, "Tab", "Enter")
    expect(page.locator("#draft")).to_be_visible()


def test_a_finding_under_even_odds_is_listed_as_possible(page):
    findings = {
        "Lung Opacity": {"present": False, "probability": 0.1},
        "Pleural Effusion": {"present": True, "probability": 0.3, "side": "left"},
        "Cardiomegaly": {"present": True, "probability": 0.8},
    }
    page.route(DRAFTS, lambda route: route.fulfill(json=route.fetch().json() | {"findings": findings}))
    drafted(page, FRONTAL)
    expect(page.locator("#findings li")).to_have_text(
        ["Cardiomegalyfound80%", "Pleural effusionpossible, left30%", "Lung opacitynot found10%"]
    )


def test_edits_are_not_lost_to_the_next_study_unasked_until_they_are_copied(page):
    drafted(page, FRONTAL)
    page.fill("#report", "My own words.")
    page.click("#submit")
    expect(page.locator("#outcome")).to_contain_text("Recorded")
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.dismiss())
        choose(page, LATERAL)
    assert "Discard" in asked.value.message and page.input_value("#report") == "My own words."

    page.focus("#report")
    press(page, "Control+A", "Control+C")
    draft = drafted(page, FRONTAL)
    assert page.input_value("#report") == draft["report"]


def test_undo_never_brings_back_the_last_patients_text(page):
    page.get_by_label("Indication").fill("Cough")
    drafted(page, FRONTAL)
    press(page, "e", "Control+A", "Delete")
    page.on("dialog", lambda dialog: dialog.accept())
    draft = drafted(page, FRONTAL, LATERAL)
    press(page, "e")
    for key in ["Control+Z"] * 3 + ["Control+Shift+Z"] * 3:
        press(page, key)
        assert (page.input_value("#report"), page.input_value("#indication")) == (draft["report"], "")


def test_a_wrong_key_is_turned_down_and_lock_forgets_the_right_one(locked):
    for key in ("wrong", KEY):
        expect(locked.locator("#gate")).to_be_visible()
        locked.get_by_label("API key").fill(key)
        press(locked, "Enter")
        expect(locked.locator("#key-problem")).to_have_text(
            "" if key == KEY else "That key is wrong, or was revoked."
        )
    locked.reload()
    expect(locked.get_by_role("button", name="Choose files")).to_be_focused()
    locked.get_by_role("button", name="Lock").click()
    expect(locked.locator("#gate")).to_be_visible()
    assert locked.evaluate("sessionStorage.length + localStorage.length") == 0
