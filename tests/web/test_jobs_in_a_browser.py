"""Each job from upload to report, in Chromium."""

import datetime as dt
import shlex
import shutil
import zipfile

import gas
import openpyxl
import polars as pl
import pytest
from buildings import fleet, meter, on, with_energy

from heatprint.web.questions import QUESTIONS

YEAR = {"train": ("2023-01-01", "2023-12-31")}
# The files and entries of each job, and words of its report. Other tests take these four from upload to report.
ELSEWHERE = ("baseline", "monitor", "loads", "inspect")
RUNS = {
    "savings": (
        {"readings": "library.csv", "weather": "weather.csv"},
        YEAR | {"reporting": ("2024-03-01", "")},
        "Avoided energy",
    ),
    "forecast": ({"readings": "hourly.csv", "weather": "forecast.csv"}, {"horizon": ("24h",)}, "24 hours"),
    "peers": ({"table": "city.csv"}, {}, "buildings"),
    "audit": ({"thermostat": "my-thermostat.csv", "bills": "my-gas.csv"}, {"pages": True}, "heat"),
    "uvalue": ({"log": "wall.csv"}, {"design_u": ("0.45",)}, "U-value"),
    "compare": (
        {"data": "meter.csv", "weather": "weather.csv"},
        {"family": ("linear\nchangepoint",), "trials": ("1",)},
        "changepoint",
    ),
}


def field(tab, name):
    return tab.locator(f"[data-field={name}]")


def upload(tab, name, file):
    """Choose a file, and wait for what was understood of it."""
    field(tab, name).locator("input").set_input_files(file)
    field(tab, name).locator(".heatprint, .problem p").first.wait_for()


def as_file(name, table):
    return {"name": name, "mimeType": "text/csv", "buffer": table.write_csv().encode()}


def enter(tab, entries):
    tab.evaluate("document.querySelectorAll('form details').forEach(each => each.open = true)")
    for name, texts in entries.items():
        if texts is True:
            tab.locator(f"[name={name}]").check()
        else:
            for place, text in enumerate(texts):
                tab.locator(f"[name={name}]").nth(place).fill(text)


def report_of(tab):
    tab.locator("#result:visible, .problem p").first.wait_for()
    assert tab.locator(".problem p").all_inner_texts() == []
    tab.frame_locator("iframe").locator("footer").wait_for()
    return tab.frame_locator("iframe").locator("article")


def run(tab):
    tab.click("#run")
    return report_of(tab)


def download(tab, label, folder):
    with tab.expect_download() as started:
        tab.locator("#downloads").get_by_role("link", name=label).first.click()
    return shutil.copy(started.value.path(), folder / started.value.suggested_filename)


def left_of(app, name):
    return list(app.files.rglob(name))


@pytest.mark.parametrize("question", [name for name in QUESTIONS if name not in ELSEWHERE])
def test_each_job_goes_from_upload_to_report_and_keeps_no_upload(question, tab, app, demo, tmp_path):
    files, entries, words = RUNS[question]
    tab.goto(f"{app.address}ask/{question}")
    for name, file in files.items():
        upload(tab, name, demo.index.parent / file)
        assert field(tab, name).locator(".preview").inner_text().startswith(("Read as", "This is a table"))
    enter(tab, entries)
    assert words in run(tab).inner_text()
    assert pl.read_csv(download(tab, "Main table", tmp_path)).height > 0
    assert [path for file in files.values() for path in left_of(app, file)] == []
    assert not app.store.exists()
    if "pages" in entries:
        with zipfile.ZipFile(download(tab, "A page for each home", tmp_path)) as archive:
            assert any(name.endswith(".html") for name in archive.namelist())


def test_a_sample_takes_one_click_agrees_with_its_command_and_yields_to_a_users_file(tab, app, demo, command, tmp_path):
    tab.goto(app.address)
    tab.locator("li", has_text="retrofit").get_by_text("Try a sample").click()
    report_of(tab)
    assert tab.get_by_text("This is a simulated sample").is_visible()
    assert field(tab, "readings").locator("svg").count() == 1
    assert "from 1 January 2023" in tab.inner_text("#period")
    theirs = download(tab, "Main table", tmp_path).read_bytes()
    assert "<svg" in download(tab, "Report", tmp_path).read_text("utf-8")
    for name in ("library.csv", "weather.csv"):
        shutil.copy(demo.index.parent / name, name)
    (tmp_path / "savings-table.csv").unlink()
    assert command(*shlex.split(tab.text_content("#command"))[1:])[0] == 0
    assert (tmp_path / "savings-table.csv").read_bytes() == theirs
    upload(tab, "readings", as_file("own.csv", meter()))
    sent = tab.evaluate("[...new FormData(document.forms.job).values()].map(it => it.name ?? it).filter(Boolean)")
    assert sent == ["own.csv", ".csv"]
    tab.reload()
    assert "All data here is simulated" in report_of(tab).inner_text()


def test_drop_downs_ask_what_a_file_leaves_open(tab, app, tmp_path):
    days = [f"{month:02}/01/2024" for month in range(1, 13)]
    bills = pl.DataFrame({"Date": days, "Usage": [90, 80, 70, 50, 30, 20, 21, 22, 31, 52, 71, 88]})
    bills = bills.with_columns(Consumption=pl.col("Usage") * 3)
    tab.goto(f"{app.address}ask/inspect")
    upload(tab, "files", as_file("gas.csv", bills))
    answers = {
        "How are the dates written?": "Month first (01/31/2024)",
        "Which column holds the energy?": "Usage",
        "What is the unit of the gas?": "therms",
    }
    while answers:
        select = field(tab, "files").locator(".asks label").first
        select.locator("select").select_option(label=answers.pop(select.evaluate("it => it.firstChild.data")))
        tab.get_by_text("Use this").click()
    assert "2024-01-01" in field(tab, "files").locator(".conclusion").inner_text()
    tab.get_by_text("More to download").click()
    tab.get_by_label("Format of tables").select_option("Excel")
    assert "Read as bills" in run(tab).inner_text()
    flags = "--column gas.csv@energy=Usage --unit gas.csv@dates=mdy --unit gas.csv@gas=therms"
    assert flags in tab.text_content("#command")
    rows = list(openpyxl.load_workbook(download(tab, "Main table", tmp_path)).active.values)
    assert rows[1][rows[0].index("energy_kwh")] == pytest.approx(90 * 29.3071, rel=1e-5)
    upload(tab, "files", as_file("next.csv", bills))
    assert tab.get_by_label("How are the dates written?").is_visible()
    assert tab.input_value("[name=unit]") == ""


def test_a_drop_down_asks_which_of_two_scales_is_right(tab, app):
    rows = with_energy(meter(days=731), on("2024-01-01", "2024-12-31"), pl.col("energy_kwh") * 30)
    tab.goto(f"{app.address}ask/baseline")
    upload(tab, "readings", as_file("own.csv", rows))
    tab.click("#run")
    tab.get_by_label("Which readings are at the right scale?").select_option(label="Real: 2023-01-01 to 2023-12-31")
    tab.get_by_text("Use this").click()
    assert "Set aside: at a wrong scale" in run(tab).inner_text()


def test_a_drop_down_asks_whether_a_doubtful_bill_is_real(tab, app):
    bills = with_energy(gas.monthly(gas.days()), gas.months("2024-01"), pl.col("energy_kwh") * 3.5)
    tab.goto(f"{app.address}ask/savings")
    upload(tab, "readings", as_file("bills.csv", bills))
    upload(tab, "weather", as_file("weather.csv", gas.WEATHER))
    enter(tab, YEAR | {"reporting": ("2024-01-01", "")})
    tab.click("#run")
    tab.get_by_label("Was this use real?").select_option(label="Wrong: 2024-01-01 to 2024-01-31")
    tab.get_by_text("Use this").click()
    assert "set aside as you asked" in run(tab).inner_text()


def test_drop_downs_ask_about_zeros_and_the_unit_of_a_price(tab, app):
    rows = with_energy(meter(days=731), on("2024-02-01", "2024-02-29"), 0).rename({"energy_kwh": "Gas (therms)"})
    tab.goto(f"{app.address}ask/savings")
    upload(tab, "readings", as_file("own.csv", rows))
    enter(tab, YEAR | {"reporting": ("2024-01-01", ""), "price": ("$1.5",), "project": ("Town Hall",)})
    for question, answer in {
        "What happened on those days?": "Real: nothing was used",
        "Which unit is that for?": "$1.5/therms",
    }.items():
        tab.click("#run")
        tab.get_by_label(question).select_option(label=answer)
        tab.get_by_text("Use this").click()
    report = run(tab).inner_text()
    assert "Energy savings of Town Hall" in report and "$1.5 per therm" in report


def test_a_mistake_is_the_commands_sentence_beside_its_field_and_the_files_stay_chosen(tab, app, command):
    meter().write_csv("own.csv")
    sentence = command("baseline", "own.csv", "--confidence", "90")[2].replace(
        "heatprint: --confidence", "“Confidence”"
    )
    tab.goto(f"{app.address}ask/baseline")
    tab.click("#run")
    assert field(tab, "readings").locator(".problem p").inner_text() == "Choose a file."
    upload(tab, "readings", "own.csv")
    enter(tab, {"confidence": ("90",)})
    tab.locator("summary", has_text="More options (1 set)").click()
    tab.click("#run")
    assert field(tab, "confidence").locator(".problem p").inner_text() == sentence.strip()
    assert tab.evaluate("document.activeElement.name") == "confidence"
    assert left_of(app, "own.csv") == []
    assert field(tab, "readings").locator(".chosen").inner_text() == "own.csv"


def test_advice_stands_beside_the_report_in_the_forms_labels_and_not_in_it(tab, app, tmp_path):
    days = pl.date_range(dt.date(2024, 1, 1), dt.date(2024, 1, 9), eager=True)
    volumes = pl.DataFrame({"date": days, "Gas (m3)": [5, 3, 4] * 3, "Temp": 40})
    tab.goto(f"{app.address}ask/inspect")
    upload(tab, "files", as_file("gas.csv", volumes))
    assert "the exact figure, for “Heat content: " in tab.inner_text(".preview")
    assert tab.get_by_label("What is the unit of the outdoor temperature?").is_visible()
    report = run(tab).inner_text()
    assert "are taken as gas" in report and "exact figure" not in report
    assert "exact figure" not in download(tab, "Report", tmp_path).read_text("utf-8")
    tab.locator("#advice li", has_text="the exact figure, for “Heat content: ").get_by_role("button").click()
    assert tab.evaluate("document.activeElement.name") == "heat_content"
    enter(tab, {"heat_content": ("10.9 kWh/m3",), "unit": ("outdoor_temperature=F",)})
    run(tab)
    assert not tab.is_visible("#advice")


def test_a_name_like_a_script_stays_text_in_previews_lists_and_reports(tab, app):
    name = "<script>alert(1)</script><img src=x onerror=alert(2)>"
    rows = fleet([meter()] * 2).with_columns(pl.col("meter_id").replace({"m000": name}), pl.lit("a").alias(name))
    tab.goto(f"{app.address}ask/baseline")
    upload(tab, "readings", as_file("<img src=x onerror=alert(3)>.csv", rows))
    assert f'This is "{name}"' in tab.inner_text(".preview figcaption")
    assert name in field(tab, "driver").locator("option").all_text_contents()
    report = run(tab)
    assert name in report.inner_text()
    assert tab.locator("img").count() == report.locator("img, script").count() == 0


def test_a_name_like_a_script_stays_text_in_a_chart(tab, app, demo):
    name, designs = "</text><script>alert(1)</script>", pl.read_csv(demo.index.parent / "designs.csv")
    tab.goto(f"{app.address}ask/loads")
    upload(tab, "table", as_file("designs.csv", designs.rename({"Glazing share": name})))
    field(tab, "target").locator("select").select_option(designs.columns[-1])
    field(tab, "target").get_by_role("button", name="Add").click()
    tab.get_by_label("Quick").check()
    report = run(tab)
    assert name in report.locator("svg text").all_text_contents()
    assert report.locator("script").count() == 0


def test_a_job_runs_by_keyboard_at_phone_width(tab, app):
    tab.set_viewport_size({"width": 360, "height": 700})

    def tab_to(selector):
        for _ in range(60):
            tab.keyboard.press("Tab")
            if tab.evaluate("selector => document.activeElement.matches(selector)", selector):
                return
        raise AssertionError(selector)

    tab.goto(app.address)
    tab_to("a[href$='ask/baseline']")
    with tab.expect_navigation():
        tab.keyboard.press("Enter")
    with tab.expect_file_chooser() as chooser:
        tab_to("[name=readings]")
        tab.keyboard.press("Space")
    chooser.value.set_files(as_file("meter.csv", meter()))
    tab_to("#run")
    tab.keyboard.press("Enter")
    assert "should use" in report_of(tab).inner_text()
    assert tab.evaluate("document.activeElement.closest('#result') !== null")
    assert tab.evaluate("document.documentElement.scrollWidth") <= 360
    unnamed = "all => all.filter(it => !it.labels.length && !it.ariaLabel).map(it => it.name)"
    assert tab.locator("input, select, textarea").evaluate_all(unnamed) == []


def test_a_long_job_shows_progress_leaves_the_app_alive_and_can_be_cancelled(tab, app):
    tab.goto(f"{app.address}ask/compare")
    upload(tab, "data", as_file("slow.csv", meter()))
    enter(tab, {"trials": ("20",)})
    tab.click("#run")
    tab.locator("#progress", has_text="Tuning").wait_for()
    assert app.http.get(app.address).ok
    assert left_of(app, "slow.csv")
    tab.click("#cancel")
    tab.get_by_text("Cancelled.").wait_for()
    assert left_of(app, "slow.csv") == []
    assert tab.is_enabled("#run")


def test_the_page_refuses_files_over_the_limit_before_sending_them(tab, app):
    tab.goto(f"{app.address}ask/inspect")
    tab.evaluate("document.forms.job.dataset.bytes = 1000")
    upload(tab, "files", as_file("large.csv", pl.DataFrame({"date": [dt.date(2024, 1, 1)] * 200})))
    assert "up to 1 GiB" in tab.inner_text(".problem p")
