"""The carbon options, and files of intensity as their publishers and spreadsheets write them."""

import contextlib
import sqlite3
import time
from datetime import datetime, timezone

import pytest

START = datetime(2024, 3, 5, 12, 59, 42, tzinfo=timezone.utc).timestamp()
# A quarter of the energy falls before 13:00 UTC, at 100 g/kWh, and the rest after it, at 300.
WEIGHTED = 250
POUNDS = ("220.46226", "661.38679")  # those two, per MWh


@pytest.fixture
def report(gpuerg, recording):
    """Reports on a run of 1 Wh with a file that has this content."""
    with contextlib.closing(sqlite3.connect(recording)) as database, database:
        database.execute("UPDATE metadata SET value = ? WHERE key = 'start_unix_seconds'", [START])
        totals = [(1000 + i, 1001 + i, 50 if i < 18 else 150) for i in range(36)]
        database.executemany("INSERT INTO totals VALUES (0, ?, ?, ?)", totals)

    def report(content, *options, status=0):
        data = content if isinstance(content, bytes) else content.encode()
        (gpuerg.folder / "grid.csv").write_bytes(data)
        words = ["report", "--carbon-file", "grid.csv", *options, recording]
        return gpuerg(*words, status=status).stderr if status else gpuerg.json(*words)

    return report


def rows(header, first, second, values=("100", "300"), delimiter=","):
    return f"{header}\n{first}{delimiter}{values[0]}\n{second}{delimiter}{values[1]}\n"


def hours(*lines):
    return "Datetime (UTC),gCO2/kWh\n" + "".join(f"2024-03-05 {line}\n" for line in lines)


@pytest.mark.parametrize(
    ("options", "intensity", "source"),
    [
        (["--country", "fr"], 56, "Ember"),
        (["--country", "ZAF"], 708, "South Africa, 2023"),
        (["--carbon-intensity", "0"], 0, "--carbon-intensity"),
        ([], 500, "recorded"),
    ],
)
def test_a_report_names_its_intensity(gpuerg, recording, options, intensity, source):
    options = [*options, "--pue", 1.5, "--price", 0.2, recording]
    result = gpuerg.json("report", *options)
    assert result["joules"] == pytest.approx(3600)
    assert result["co2_grams"] == pytest.approx(1.5e-3 * intensity)
    assert result["cost"] == pytest.approx(3e-4)
    text = gpuerg("report", *options).stdout
    assert f"operational CO2, at {intensity} g/kWh (" in text and ") and a PUE of 1.5\n" in text
    assert "0.000300, at 0.2 per kWh" in text
    assert source in text and source in gpuerg("report", "--format", "csv", *options).stdout


def test_the_time_at_which_a_row_was_made_is_not_its_own(report):
    first, second = "2024-03-05T13:00Z,2024-03-05T12:00Z", "2024-03-05T14:00Z,2024-03-05T13:00Z"
    result = report(rows("updated_at,datetime,gCO2/kWh", first, second))
    assert result["co2_grams_per_kwh"] == pytest.approx(WEIGHTED)


@pytest.mark.parametrize(
    ("months", "end"),
    [(("2023-11", "2023-12"), "2024-01-01"), (("2024-01", "2024-02"), "2024-03-01")],
)
def test_a_tables_last_month_ends_with_the_calendars(report, months, end):
    assert f"it ends at {end} 00:00" in report(rows("month,gCO2/kWh", *months), status=1)


def test_a_recording_keeps_the_options(h100):
    assert "global average" in h100.json("run", "true")["co2_source"]
    run = h100.json("run", "--record", "a.db", "--country", "DE", "--pue", 2, "sleep", 0.2)
    assert run["co2_grams"] == pytest.approx(run["joules"] / 3.6e6 * 2 * 381)
    again = h100.json("report", "a.db")
    assert (again["co2_grams"], again["co2_source"]) == (run["co2_grams"], run["co2_source"])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--country", "XX"], "AUS BRA"),
        (["--country", "FR", "--carbon-intensity", "5"], "not both"),
        (["--pue", "0.9"], "1 or more"),
        (["--carbon-file", "missing.csv"], "missing.csv"),
        (["--carbon-dates", "dmy"], "need --carbon-file"),
        (["--carbon-timezone", "Mars/Olympus"], "Europe/Paris"),
    ],
)
def test_bad_options_start_nothing(h100, options, cause):
    assert cause in h100("run", *options, "touch", "ran", status=125).stderr
    assert not (h100.folder / "ran").exists()


def test_a_live_run_is_weighed(h100):
    now = int(time.time())
    path = h100.folder / "now.csv"
    path.write_text(rows("timestamp,g/kWh", now - 5000, now - 10, values=(1, 77)))
    result = h100.json("run", "--carbon-file", path, "sleep", 0.3)
    assert result["co2_grams_per_kwh"] == pytest.approx(77)
    path.write_text(hours("12:00,1", "13:00,2"))
    assert "line 3: it ends at" in h100("run", "--carbon-file", path, "true", status=125).stderr


@pytest.mark.parametrize(
    "content",
    [
        "Datetime (UTC),Country,Zone id,Carbon intensity gCO₂eq/kWh (Life cycle),"
        "Carbon intensity gCO₂eq/kWh (direct),Carbon-free energy percentage (CFE%)\n"
        "2024-03-05 12:00:00,France,FR,120,100,90\n2024-03-05 13:00:00,France,FR,330,300,80\n",
        "Datetime (UTC),Forecast Carbon Intensity (gCO2/kWh),Actual Carbon Intensity (gCO2/kWh),"
        "Index\n2024-03-05T12:30Z,1,100,low\n2024-03-05T13:00Z,2,300,high\n",
        "Périmètre;Date;Heure;Date - Heure;Taux de CO2 (g/kWh)\n"
        + "".join(
            f"France;2024-03-05;{clock};2024-03-05T{clock}:00+01:00;{value}\n"
            for clock, value in zip(
                ["13:00", "13:15", "13:30", "13:45", "14:00", "14:15", "14:30"],
                [9, "", 100, "", 300, "", 9],
                strict=True,
            )
        ),
        '\ufeffsep=;\r\nIntensity; by date\r\n\r\nDatum;Zeit (UTC);"CO2-Intensität g/kWh"\r\n;;\r\n'
        "05.03.2024;13:00;300,0\r\n05.03.2024;12:00;100,0\r\nMittel;;200\r\nQuelle: Netz 2024\r\n",
        rows("time\tCO2 (kg/kWh)", 1709640000, 1709643600000, ("0.1", "0.3"), "\t"),
        rows("UTC time at end of hour,g/kWh", "2024-03-05 13:00", "2024-03-05 14:00"),
        rows("time,MOER (lbs/MWh)", 1709640000, 1709643600, POUNDS),
        rows("date UTC,g/kWh", '"Tue, Mar 5, 2024 12:00 PM"', "5-Mar-24 1:00 pm"),
        rows("Time (GMT-5),g/kWh", "2024-03-05 07:00", "2024-03-05 08:00"),
        rows("Time (UTC \u2212 05:00),g/kWh", "2024-03-05 07:00", "2024-03-05 08:00"),
        rows("Time (UTC +5:30),g/kWh", "2024-03-05 17:30", "2024-03-05 18:30"),
        rows("Date,Time (UTC+1),g/kWh", "2024-03-05,13:00-14:00", "2024-03-05,14:00 - 15:00"),
        rows(
            "Date (UTC),Hour (start-end),g/kWh",
            "2024-03-05,12:00\u201313:00",
            "2024-03-05,13:00-14:00",
        ),
        rows("time,Intensity\n,(lb/MWh)", 1709640000, 1709643600, POUNDS),
        rows("time,Unit,Value", "1709640000,lbs/MWh", "1709643600,lbs/MWh", POUNDS),
        rows("Hour (EST),gCO2/kWh", "2024-03-05 07:00", "2024-03-05 08:00"),
        rows("time,g/kWh", "2024-03-05 13:00 CET", "2024-03-05 15:00:00 CEST"),
        rows("time,forecast intensity gCO2/kWh,actual gCO2/kWh", "1709640000,1", "1709643600,2"),
        rows("Hour ending (UTC+11),g/kWh", "2024-03-05 24:00", "2024-03-06 1:00"),
        rows('\ufeff"time",\u00a0g/kWh', "1709640000\u00a0", "\u202f1709643600"),
        rows("date UTC,g/kWh", "45356.5", "45356.541667"),
        rows("date,time (GMT),g/kWh", "45356,12:00", "45356,13:00"),
        rows("date,g/kWh", "20240305T1200Z", "2024/03/05 08:00:00.000-0500"),
        rows("date UTC,g/kWh", "3/5/2024 12:00", "3/5/2024 13:00") + "3/13/2024 0:00,1\n",
        hours("01:00,5", "02:00,#DIV/0!", "11:00,5", "12:00,100", "12:00,100", "13:00,300"),
    ],
)
def test_intensity_is_weighted_by_energy(report, content):
    result = report(content)
    assert result["co2_grams_per_kwh"] == pytest.approx(WEIGHTED)
    assert result["co2_grams"] == pytest.approx(WEIGHTED / 1000)
    assert "grid.csv" in result["co2_source"]


def test_options_settle_what_a_file_leaves_open(report):
    content = rows("date,a rate,b rate", "05/03/2024 13:00,1", "05/03/2024 14:00,1", POUNDS)
    options = []
    for option, value in [
        ("--carbon-column", "b ra"),
        ("--carbon-unit", "lb/MWh"),
        ("--carbon-dates", "dmy"),
        ("--carbon-timezone", "Europe/Paris"),
    ]:
        assert option in report(content, *options, status=1)
        options += [option, value]
    result = report(content, *options)
    assert (result["co2_grams_per_kwh"], result["warnings"]) == (pytest.approx(WEIGHTED), [])
    assert "another unit" in report(hours("12:00,1", "13:00,1"), "--carbon-unit", "t/MWh", status=1)


@pytest.mark.parametrize(
    "zone", ["GMT/BST", "BST/GMT", "UTC+1/+2", "UTC+5.5", "local", "CST", "IST", "CET", "XYZ"]
)
def test_a_zone_is_never_assumed(report, zone):
    content = rows(f"Time ({zone}),g/kWh", "2024-03-05 06:00", "2024-03-05 07:00")
    assert "--carbon-timezone" in report(content, status=1)
    result = report(content, "--carbon-timezone", "America/Chicago")
    assert result["co2_grams_per_kwh"] == pytest.approx(WEIGHTED)


QUARTERS = [("13:00", 9), ("13:30", 100), ("14:00", 300), ("14:30", 9)]
RTE = "Périmètre\tNature\tDate\tHeures\tConsommation\tPrévision J-1\tTaux de Co2\r\n" + "".join(
    f"France\tDonnées consolidées\t2024-03-05\t{clock}\t61000\t60000\t{value}\t\r\n"
    f"France\tDonnées consolidées\t2024-03-05\t{clock[:3]}{int(clock[3:]) + 15}\t\t60000\t\t\r\n"
    for clock, value in QUARTERS
)


@pytest.mark.parametrize(
    ("content", "country", "intensity"),
    [
        ((RTE + "RTE ne pourra être tenu responsable, en 2024\r\n").encode("latin-1"), "FR", 250),
        (RTE, "FRA", 250),
        (
            "Minutes5UTC;Minutes5DK;PriceArea;CO2Emission\n"
            "2024-03-05 13:00:00;2024-03-05 14:00:00;DK1;300,000000\n"
            "2024-03-05 13:00:00;2024-03-05 14:00:00;DK2;1,000000\n"
            "2024-03-05 12:55:00;2024-03-05 13:55:00;DK1;100,000000\n",
            "DK1",
            250,
        ),
        (
            "Area,Country code,Year,Category,Variable,Unit,Value\n"
            "Austria,AUT,2024,Electricity generation,Hydro,TWh,41.5\n"
            "Austria,AUT,2024,Electricity imports,Net imports,TWh,-4.5\n"
            "Austria,AUT,2024,Power sector emissions,CO2 intensity,gCO2/kWh,103\n"
            "Austria,AUT,2024,Power sector emissions,Total emissions,mtCO2,7.9\n",
            "AT",
            103,
        ),
        ("Datetime (UTC),Zone Id,Intensity gCO2eq/kWh\n2024-01-01 00:00:00,FR,19\n", "FR", 19),
        ("Entity,Code,Year,gCO2/kWh\nDenmark,DNK,2022,144\nPortugal,PRT,2022,112\n", "pt", 112),
        ("Zone,Date,gCO2/kWh\nZW,2024-02,1\nZW,2024-03,2\nZM,2024-03,3\n", "ZWE", 2),
    ],
)
def test_published_layouts(report, content, country, intensity):
    assert report(content, "--country", country)["co2_grams_per_kwh"] == pytest.approx(intensity)


def test_by_country_and_year(report):
    content = (
        "Entity,Code,Year,Carbon intensity of electricity per kWh\nFrance,FRA,2022,70\n"
        'France.,FRA,2023.0,55.5\nFrance,FRA,2025,40\n"Korea, North",PRK,2024,"1,021.5"\n'
    )
    result = report(content, "--country", "fr")
    assert result["co2_grams_per_kwh"] == pytest.approx(55.5) and "2023" in result["co2_source"]
    assert report(content, "--country", "PRK")["co2_grams_per_kwh"] == pytest.approx(1021.5)
    assert "--country" in report(content, status=1)
    assert "no row is for 'DE'" in report(content, "--country", "DE", status=1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (
            rows("date,g/kWh", "05/03/2024 12:00", "05/03/2024 13:00"),
            "line 2: '05/03/2024 12:00' is ambiguous",
        ),
        (
            hours("10:00,1", "11:00,1", "12:00,1", "", "15:00,1").replace("2024-03-05 \n", "\n"),
            "line 6: the run falls in a gap",
        ),
        (hours("12:00,1", "13:00,N/A", "14:00,1"), "line 3: there is a gap"),
        (hours("12:00,1", "13:00,1", "13:00,2"), "line 4: it gives"),
        (hours("13:00,1", "14:00,1"), "line 2: it starts at 2024-03-05 13:00 UTC"),
        (hours("12:00,1"), "line 2: a single time"),
        (hours("12:00,1", "25:00,1"), "line 3: '2024-03-05 25:00' is not a date"),
        (hours("12:00,1", "13:00,-4"), "line 3: '-4' is not an intensity"),
        (hours("12:00,100,5", "13:00,300,5"), "line 2: it has 3 cells"),
        (hours("12:00,1", '13:00,"1'), "line 3: a quote"),
        (hours("12:00,1.021", "13:00,950").replace(",", ";"), "line 2: '1.021' is ambiguous"),
        (rows("date,g/kWh", "2024-03-05", "2024-02-30"), "line 3: '2024-02-30' is not a date"),
        (rows("date,intensity", "2024-03-04", "2024-03-05", ("0.3", "0.4")), "--carbon-unit"),
        (rows("date,a g/kWh,b g/kWh", "2024-03-04,1", "2024-03-05,1"), "--carbon-column"),
        (rows("date,MOER", "2024-03-04", "2024-03-05"), "line 1: the unit of 'MOER' is unknown"),
        (rows("In lb/MWh\ndate,Value", "2024-03-04", "2024-03-05"), "line 2: the unit of"),
        (rows("point_time,value", 1709640000, 1709643600), "--carbon-unit"),
        (rows("time,g/kWh forecast,real", "1709640000,1", "1709643600,1"), "--carbon-column"),
        (rows("Year,Intensity (g/kWh)", 2004, 2005), "is 2005, which is too long before 2024"),
        (rows("Year,Intensity (g/kWh)", 2020, 2030), "is 2020, which is too long before 2024"),
        (rows("date,g/kWh", "2024-03-04", "2024-03-05"), "--carbon-timezone"),
        (hours("11:00-12:00,1", "12:00-13:00,1"), "line 3: '2024-03-05 12:00-13:00' is not"),
        (rows("date,CO2 (t/h)", "2024-03-04", "2024-03-05"), "no header"),
        (rows("date,Water intensity (kg/MWh)", "2024-03-04", "2024-03-05"), "no header"),
        (hours("12:00,1").encode("utf-16"), "UTF-8"),
        ("", "no header"),
    ],
)
def test_an_ambiguous_file_gets_a_message(report, content, cause):
    assert cause in report(content, status=1)
