"""Logs and counts, as people save them, give the clean file's `Counts`."""

import numpy as np
import pandas as pd
import pytest

from smpy_nonstationary.tables import delimited, records
from smpy_nonstationary.tables.reader import read_table
from tests.naive.logs import tally
from tests.tables.test_table import read

SOURCE = np.random.default_rng(0)
ROWS = 400
# Times repeat, and run across a month's end and Berlin's change to summer time.
TIMES = pd.Series(
    pd.Timestamp("2025-03-27") + pd.to_timedelta(SOURCE.integers(200, size=ROWS), "h")
)
LOG = pd.DataFrame(
    {
        "timestamp": TIMES,
        "route": SOURCE.choice(list("abc"), ROWS, p=[0.8, 0.1, 0.1]),
        "paid": SOURCE.binomial(1, 0.7, ROWS),
    }
)
AS_LOG = {"arm": "route", "reward": "paid"}
COUNTS = pd.DataFrame(
    {
        "date": pd.date_range("2025-01-25", periods=20).repeat(3),
        "variant": list("ABC") * 20,
        "impressions": (shown := SOURCE.poisson([40_000, 5000, 500] * 20)),
        "conversions": SOURCE.binomial(shown, 0.05),
    }
)
AS_COUNTS = {"arm": "variant", "successes": "conversions", "trials": "impressions"}
SECONDS = TIMES.astype("datetime64[s]").astype("int64")


def csv(frame, **options):
    return frame.to_csv(index=False, **options)


def numbers(counts):
    return [counts.trials.tolist(), counts.sums.tolist()]


def worded(yes, no):
    return LOG.assign(paid=np.where(LOG["paid"], yes, no))


def grouped(mark):
    columns = COUNTS[["impressions", "conversions"]]
    return COUNTS.assign(**columns.map(lambda count: f"{count:,}".replace(",", mark)))


OF_LOG = tally(LOG.itertuples(index=False))
OF_COUNTS = [
    COUNTS.pivot_table(name, "variant", "date").to_numpy().tolist()
    for name in ("impressions", "conversions")
]
SPELLED_TIMES = {
    "ISO": TIMES,
    "seconds": SECONDS,
    "milliseconds": 1000 * SECONDS,
    "offsets": TIMES.dt.tz_localize("UTC").dt.tz_convert("Europe/Berlin"),
    "UTC": TIMES.dt.strftime("%Y-%m-%d %H:%M:%S UTC"),
    "HTTP": TIMES.dt.strftime("%a, %d %b %Y %H:%M:%S GMT"),
    "American": TIMES.dt.strftime("%m/%d/%Y %I:%M %p"),
    "Apache": TIMES.dt.strftime("%d/%b/%Y:%H:%M:%S +0000"),
    "Japanese": TIMES.dt.strftime("%Y年%m月%d日 %H:%M"),
    "two-digit years": TIMES.dt.strftime("%m/%d/%y %H:%M"),
    "German": TIMES.dt.strftime("%d.%m.%Y %H:%M"),
}


@pytest.mark.parametrize("spelling", SPELLED_TIMES)
def test_the_rows_are_put_in_order_of_time(spelling):
    assert numbers(read(csv(LOG.assign(timestamp=SPELLED_TIMES[spelling])), **AS_LOG)) == OF_LOG


PARTS = {unit: getattr(TIMES.dt, unit) for unit in ("year", "month", "day", "hour")}
SAVED_LOGS = {
    "true and false": csv(worded(True, False)),
    "yes and no": csv(worded("Yes", "No"), sep=";"),
    "sorted by arm": csv(LOG.sort_values("route")),
    "an index": LOG.to_csv(),
    "numbered arms": csv(LOG.assign(route=LOG["route"].map({"a": 9, "b": 10, "c": 101}))),
    "a date and a time": csv(LOG.assign(timestamp=TIMES.dt.date, at=TIMES.dt.time)),
    "other columns": csv(
        LOG.assign(
            seconds=SOURCE.random(ROWS),
            period=SOURCE.choice(["night", "all day"], ROWS),
            remark=SOURCE.choice(["", 'a, "b"', "Total"], ROWS),
            signed_up=TIMES[::-1].dt.date.to_numpy(),
        )
    ),
}


@pytest.mark.parametrize("way", SAVED_LOGS)
def test_a_log_as_people_save_it(way):
    assert numbers(read(SAVED_LOGS[way], **AS_LOG)) == OF_LOG


@pytest.mark.parametrize("way", SAVED_LOGS)
def test_a_log_is_never_read_as_a_table(way):
    with pytest.raises(ValueError, match="--arm NAME --reward NAME"):
        read(SAVED_LOGS[way])


def test_a_log_in_a_workbook_an_archive_or_a_dataframe():
    worded("yes", "no").to_excel("log.xlsx", index=False)
    LOG.to_csv("log.csv.gz", index=False)
    LOG.to_csv("log.zip", index=False)
    typed = LOG.astype({"route": "category", "paid": "boolean"}).set_index("timestamp")
    LOG.to_parquet("log.parquet")
    LOG.to_json("log.jsonl", orient="records", lines=True, date_format="iso")
    spaced = LOG.assign(route=LOG["route"] + np.resize(["", " "], ROWS))
    frames = [spaced.convert_dtypes(dtype_backend=own) for own in ("pyarrow", "numpy_nullable")]
    for source in ("log.xlsx", "log.csv.gz", "log.zip", "log.parquet", "log.jsonl", typed, *frames):
        assert numbers(read_table(source, **AS_LOG)) == OF_LOG


def test_amounts_are_added_up():
    amounts = LOG.assign(paid=SOURCE.integers(0, 8000, ROWS) / 4)
    counts = read(csv(amounts.assign(paid=amounts["paid"].map("${:,.2f}".format))), **AS_LOG)
    assert numbers(counts) == tally(amounts.itertuples(index=False))


TOTALS = COUNTS.groupby("date", as_index=False)[["impressions", "conversions"]].sum()
HALF = COUNTS.assign(**COUNTS[["impressions", "conversions"]] // 3)
REST = COUNTS.assign(**{c: COUNTS[c] - HALF[c] for c in ("impressions", "conversions")})
SAVED_COUNTS = {
    "shuffled": csv(COUNTS.sample(frac=1, random_state=0)),
    "commas in the digits": csv(grouped(",")),
    "points in the digits": csv(grouped("."), sep=";"),
    "three decimals": csv(COUNTS.astype({"conversions": float}), float_format="%.3f"),
    "a rate and a cost": csv(COUNTS.assign(rate="5.00%", cost="$1,200.50")),
    "a total below": csv(COUNTS) + "Total,,910000,45500\n",
    "a total of each day": csv(pd.concat([COUNTS, TOTALS.assign(variant="All")])),
    "a row for each device": csv(pd.concat([HALF.assign(on="phone"), REST.assign(on="desk")])),
    "an arm with no trials": csv(COUNTS) + "2025-01-25,D,0,0\n",
}


@pytest.mark.parametrize("way", SAVED_COUNTS)
def test_counts_as_people_save_them(way):
    assert numbers(read(SAVED_COUNTS[way], **AS_COUNTS)) == OF_COUNTS


@pytest.mark.parametrize("way", SAVED_COUNTS)
def test_counts_are_never_read_as_a_table(way):
    with pytest.raises(ValueError, match="--successes NAME --trials NAME"):
        read(SAVED_COUNTS[way])


@pytest.mark.parametrize("most", [2000, 7])
def test_a_log_and_its_counts_have_the_same_periods(most, monkeypatch):
    monkeypatch.setattr(records, "MOST_PERIODS", most)
    summed = LOG.groupby(["timestamp", "route"])["paid"].agg(["sum", "size"]).reset_index()
    log = read_table(LOG, **AS_LOG)
    counts = read_table(summed, arm="route", successes="sum", trials="size")
    assert (numbers(log), log.starts, log.ends) == (numbers(counts), counts.starts, counts.ends)
    assert len(log.starts) == min(most, TIMES.nunique())
    for period, (start, end) in enumerate(zip(log.starts, log.ends, strict=True)):
        assert log.sums[:, period].sum() == LOG["paid"][TIMES.between(start, end)].sum()


def test_with_no_time_only_mixed_rows_are_in_order_of_time():
    untimed = LOG[["route", "paid"]]
    assert read_table(untimed, **AS_LOG).sums.sum(axis=0).tolist() == LOG["paid"].tolist()
    for column in untimed:
        assert read(csv(untimed.sort_values(column)), **AS_LOG).trials.shape == (3, 1)


CTIME, FRENCH = "%a %b %d %H:%M:%S %Y", "%d/%m/%Y %Hh%M"
UNTIMED = LOG.drop(columns="timestamp")
DOUBTS = {
    "an unknown format": (
        LOG.assign(timestamp=TIMES.dt.strftime(CTIME)), "--date-format", {"date_format": CTIME},
    ),
    "an unknown format under any name": (
        UNTIMED.assign(quand=TIMES.dt.strftime(FRENCH)), "--date-format", {"date_format": FRENCH},
    ),
    "packed times": (UNTIMED.assign(at=TIMES.dt.strftime("%Y%m%d%H%M")), "--time", {"time": "at"}),
    "a column for each unit": (UNTIMED.assign(**PARTS), "--time year", {"time": list(PARTS)}),
    "words": (worded("réussi", "échec"), "--success-value", {"success_value": "Réussi"}),
    "seconds under any name": (
        UNTIMED.assign(when=SECONDS), "'when' may tell the time", {"time": "when"},
    ),
    "a time or a duration": (
        LOG.drop(columns="timestamp").assign(time=SECONDS % 10**7), "--no-time", {"time": "time"},
    ),
    "two dates": (LOG.assign(date=TIMES[0]), "--time", {"time": "timestamp"}),
    "gaps for failures": (worded("1", ""), "--missing zero", {"missing": "zero"}),
}  # fmt: skip


@pytest.mark.parametrize("doubt", DOUBTS)
def test_a_doubt_about_a_log_is_settled_by_the_option_that_is_offered(doubt):
    log, advice, options = DOUBTS[doubt]
    with pytest.raises(ValueError, match=advice):
        read(csv(log), **AS_LOG)
    assert numbers(read(csv(log), **AS_LOG, **options)) == OF_LOG


def test_unknown_outcomes_and_unwanted_arms_can_be_left_out():
    counts = read(csv(LOG) + "2025-05-01,c,n/a\n", **AS_LOG, missing="drop", columns=["c", "a"])
    assert counts.names == ["c", "a"]
    assert counts.trials.sum(axis=1).tolist() == LOG["route"].value_counts()[["c", "a"]].tolist()


RUNNING = COUNTS.assign(**COUNTS.groupby("variant")[["impressions", "conversions"]].cumsum())
COUNTED_TWICE = {
    "running totals": RUNNING,
    "row 62.* repeats": pd.concat([COUNTS, COUNTS[-6:]]),
    "row 122.* repeats or adds up": pd.concat([HALF, REST, COUNTS]),
}


@pytest.mark.parametrize("message", COUNTED_TWICE)
def test_trials_are_not_counted_twice_unless_the_user_insists(message):
    counts = COUNTED_TWICE[message]
    with pytest.raises(ValueError, match=message):
        read(csv(counts), **AS_COUNTS)
    assert read(csv(counts), **AS_COUNTS, skip_rows=[]).sums.sum() == counts["conversions"].sum()


@pytest.mark.parametrize(
    ("row", "options", "message"),
    [
        ("2025-03-01,A,10,11", {}, "row 62.*more than the row's trials.*--skip-rows 62"),
        ("2025-03-01,A,0,1", {}, "more than the row's trials"),
        ("2025-03-01,A,10,-1", {}, "is no count"),
        ("2025-03-01,A,1000,2.5%", {}, "Multiply a rate"),
        ("2025-03-01,,10,1", {}, "names no arm"),
        (",A,10,1", {}, "gives no time"),
        ("", {"successes": "impressions", "trials": "conversions"}, "wrong way round"),
        ("", {"trials": "conversions"}, "given twice"),
        ("", {"trials": None}, "also need trials"),
        ("", {"reward": "conversions"}, "no effect"),
        ("", {"value": "conversions"}, "no effect"),
        ("", {"missing": "previous"}, "no effect"),
    ],
)
def test_faulty_counts_and_idle_options_are_refused(row, options, message):
    with pytest.raises(ValueError, match=message):
        read(csv(COUNTS) + row, **AS_COUNTS | options)


def test_names_that_nearly_agree_are_two_arms_only_if_the_user_says_so():
    content = csv(LOG) + "2025-05-01,B,1\n"
    with pytest.raises(ValueError, match=r"row 402.*'B' is nearly the arm 'b'.*--columns"):
        read(content, **AS_LOG)
    assert read(content, **AS_LOG, columns=["b", "B"]).trials[1].sum() == 1


@pytest.mark.parametrize("names", [["007", "07", "7"], ["NA", "None", "null"]], ids=" ".join)
def test_names_keep_their_spelling(names, monkeypatch):
    monkeypatch.setattr(delimited, "_CHUNK_CELLS", 1)
    log = LOG.replace(dict(zip("abc", names, strict=True)))
    counts = read(csv(pd.concat([log] * 3)), **AS_LOG)
    assert (counts.names, numbers(counts)) == (names, (3 * np.array(OF_LOG)).tolist())


@pytest.mark.parametrize(
    ("yes", "no", "success"),
    [
        ("CHARGED", "FAILURE", "CHARGED"), ("успех", "сбой", "успех"), ("00", "05", "00"),
        ("none", "timeout", "none"), (False, True, False), (200, 503, "200"),
        (np.resize([200, 201], ROWS), np.resize([404, 503], ROWS), [200, 201]),
    ],
    ids=lambda given: str(given)[:9],
)  # fmt: skip
def test_the_user_names_the_outcomes_that_count(yes, no, success):
    for source in (worded(yes, no), csv(worded(yes, no))):
        reader = read if isinstance(source, str) else read_table
        assert numbers(reader(source, **AS_LOG, success_value=success)) == OF_LOG


@pytest.mark.parametrize("success", ["CHARGE", ["CHARGED", "PAID"], []], ids=str)
def test_an_outcome_that_never_occurs_is_refused(success):
    with pytest.raises(ValueError, match=r"has the outcomes.*'CHARGED'"):
        read_table(worded("CHARGED", "FAILURE"), **AS_LOG, success_value=success)


def test_an_empty_outcome_is_missing_and_no_failure():
    with pytest.raises(ValueError, match=r"row 402.*--missing"):
        read(csv(worded("won", "lost")) + "2025-05-01,a,\n", **AS_LOG, success_value="won")


def test_weeks_of_shops_side_by_side_are_the_same_weeks():
    shops = pd.DataFrame({"shop": np.arange(48) // 4, "week": np.arange(48) % 4 + 1, "paid": 1})
    one_offer_each = shops.assign(route=np.repeat(list("aabcbbcacbac"), 4))
    assert read(csv(one_offer_each), **AS_LOG).trials.tolist() == [[4] * 4] * 3
    mixed = csv(shops.assign(route=list("abc") * 16))  # or twelve years of four weeks
    with pytest.raises(ValueError, match=r"--order time.*--order file"):
        read(mixed, **AS_LOG)
    assert read(mixed, **AS_LOG, order="time").trials.tolist() == [[4] * 4] * 3
    assert read(mixed, **AS_LOG, order="file").trials.shape == (3, 48)


@pytest.mark.parametrize("spelling", ["ISO", "seconds", "milliseconds", "German"])
def test_each_period_knows_its_day(spelling):
    counts = read(csv(LOG.assign(timestamp=SPELLED_TIMES[spelling])), **AS_LOG)
    assert counts._days.tolist() == (np.unique(SECONDS) // 86_400).tolist()
    assert read(csv(LOG.assign(timestamp=range(ROWS))), **AS_LOG)._days is None


def test_a_column_of_requests_is_refused_as_the_arms():
    with pytest.raises(ValueError, match="more than 1,000 arms"):
        read_table(pd.DataFrame({"route": range(1001), "paid": 1}), **AS_LOG)


@pytest.mark.parametrize("ids", [(0, 1, 2), (101, 205, 999)], ids=str)
def test_a_log_is_known_by_its_values_whatever_its_titles(ids):
    log = pd.DataFrame(
        {"x": LOG["route"].map(dict(zip("abc", ids, strict=True))), "y": LOG["paid"]}
    )
    with pytest.raises(ValueError, match="--reward NAME"):
        read(csv(log))
    assert read(csv(log), columns=["x", "y"]).names == ["x", "y"]


IDS, SIZES = LOG["route"].map({"a": 1, "b": 2, "c": 3}), SOURCE.lognormal(3, 1, ROWS).round(2)
LOGS = {
    "test_group --reward spent": {"user_id": range(ROWS), "test_group": IDS // 2, "spent": SIZES},
    "shard --reward ms": {"shard": IDS, "ms": SIZES.round()},
    "mid --reward amount": {"mid": 100 + IDS, "amount": SIZES, "fee": SIZES / 50},
    "psp --reward status": {
        "psp": IDS,
        "amount": SIZES,
        "status": worded("paid", "failed")["paid"],
    },
}


@pytest.mark.parametrize("flags", LOGS)
def test_a_log_of_numbers_is_no_table(flags):
    with pytest.raises(ValueError, match="--reward NAME"):
        read(csv(pd.DataFrame({"ts": pd.date_range("2025", periods=ROWS), **LOGS[flags]})))


def test_status_codes_are_no_rewards():
    with pytest.raises(ValueError, match="--success-value"):
        read(csv(worded(200, 503).rename(columns={"paid": "status"})), arm="route", reward="status")


@pytest.mark.parametrize(
    "means",
    [{"organic": 3, "paid": 2}, {"banner": 30, "paid": 20, "email": 40}],
    ids=str,
)
def test_a_table_with_a_row_for_each_day_is_still_a_table(means):
    values = {name: SOURCE.poisson(mean, 200) for name, mean in means.items()}
    days = {"date": pd.date_range("2024", periods=200), "site": "shop"}
    assert read(csv(pd.DataFrame(days | values))).names == list(means)


TABLES = {
    "coins": SOURCE.binomial(1, 0.5, (ROWS, 3)),
    "small counts": SOURCE.poisson([1, 2, 3], (ROWS, 3)),
    "ratings": SOURCE.integers(1, 6, (ROWS, 2)),
    "counts far apart": SOURCE.poisson([10, 40, 90], (ROWS, 3)),
    "a few levels": SOURCE.choice([0.2, 0.5, 0.8], (ROWS, 2)),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_of_few_values_is_still_a_table(kind):
    table = pd.DataFrame(TABLES[kind]).add_prefix("shop ")
    assert (read(csv(table)).values == TABLES[kind].T).all()


@pytest.mark.parametrize(
    ("layout", "order"),
    [("%Y-%m-%dT%H:%M:%SZ", "year-month-day"), ("%d.%m.%Y %H:%M", "day-month-year")],
)
def test_the_reading_of_dates_is_put_in_words(layout, order):
    times = pd.date_range("2025-01-25", periods=240, freq="h").strftime(layout)
    log = pd.DataFrame({"time": times, "arm": ["a", "b"] * 120, "paid": [0, 1, 1] * 80})
    counts = read_table(log, arm="arm", reward="paid")
    assert f"Dates are read as {order}, and any time of day is kept." in counts.notes
    assert counts.starts == list(times)
