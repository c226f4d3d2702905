"""The libraries' calls and names whose results we know the nature of: clocks, random values, input and settings."""

import re

from promptlint.model import Cause

_CLOCKS = (
    *("datetime.datetime.now", "datetime.datetime.utcnow", "datetime.datetime.today"),
    *("time.time", "time.time_ns", "time.ctime", "time.asctime", "time.strftime", "time.localtime", "time.gmtime"),
    *("time.monotonic", "time.perf_counter"),
    *("django.utils.timezone.now", "django.utils.timezone.localtime"),
    *("pendulum.now", "pendulum.DateTime.now", "arrow.now", "arrow.utcnow", "arrow.Arrow.now", "arrow.Arrow.utcnow"),
    *("pandas.Timestamp.now", "pandas.Timestamp.utcnow", "pandas.Timestamp.today"),
    *("homeassistant.util.dt.now", "homeassistant.util.dt.utcnow"),
    *(
        "whenever.Instant.now",
        "whenever.ZonedDateTime.now",
        "maya.now",
        "frappe.utils.now",
        "frappe.utils.now_datetime",
    ),
)
_DATES = (
    *("datetime.date.today", "django.utils.timezone.localdate", "pendulum.today", "pendulum.yesterday"),
    *("pendulum.tomorrow", "frappe.utils.today", "frappe.utils.nowdate"),
)
_RANDOM = (
    *("uuid.uuid1", "uuid.uuid4", "uuid.uuid6", "uuid.uuid7", "random", "secrets", "os.urandom", "numpy.random"),
    *("shortuuid.uuid", "nanoid.generate", "ulid.new", "ulid.ULID"),
)
_INPUT = (
    *("builtins.input", "sys.stdin.readline", "click.prompt", "typer.prompt", "rich.prompt.Prompt.ask"),
    *("rich.console.Console.input", "prompt_toolkit.prompt", "prompt_toolkit.PromptSession.prompt"),
    *("prompt_toolkit.PromptSession.prompt_async", "streamlit.chat_input", "flask.request", "quart.request"),
)
_SETTINGS = (
    *(
        "os.environ",
        "os.getenv",
        "os.getcwd",
        "os.name",
        "os.uname",
        "os.getpid",
        "pathlib.Path.cwd",
        "pathlib.Path.home",
    ),
    *("sys.argv", "sys.platform", "sys.version", "sys.executable", "platform", "socket.gethostname", "getpass.getuser"),
    *("argparse.ArgumentParser.parse_args", "configparser", "dotenv.dotenv_values", "decouple.config", "dynaconf"),
    *("django.conf.settings", "flask.current_app.config", "streamlit.secrets"),
    *("pydantic_settings.BaseSettings", "pydantic.BaseSettings"),
)
_CAUSES: dict[str, Cause] = {
    **dict.fromkeys(_CLOCKS, "clock"),
    **dict.fromkeys(_DATES, "date"),
    **dict.fromkeys(_RANDOM, "random"),
    **dict.fromkeys(_INPUT, "input"),
    **dict.fromkeys(_SETTINGS, "setting"),
}
# Given a time, these convert it and read no clock.
CONVERTERS = {"time.ctime": 0, "time.asctime": 0, "time.localtime": 0, "time.gmtime": 0, "time.strftime": 1}
CONVERTERS["django.utils.timezone.localtime"] = 0

# What is read from a clock through one of these outlasts a cache entry.
COARSE_PARTS = frozenset(
    {"date", "year", "month", "day", "days", "hour", "weekday", "isoweekday", "isocalendar", "toordinal", "quarter"}
    | {"tzinfo", "tzname", "utcoffset", "timezone", "timezone_name", "day_name", "month_name", "day_of_week"}
    | {"to_date_string", "to_formatted_date_string", "normalize", "floor", "start_of", "end_of", "replace"}
    | {"tm_year", "tm_mon", "tm_mday", "tm_hour", "tm_wday", "tm_yday", "tm_zone", "tm_isdst", "tm_gmtoff"}
)
FORMATTERS = ("strftime", "format")
# The length of `2027-01-02T18`.
COARSE_LENGTH = 13

_FINE_FIELD = re.compile(r"%[-_#]?[MSTXcfsRr]")
# Pendulum's and Arrow's tokens for minutes, seconds and whole times.
_FINE_TOKEN = re.compile(r"\b(?:mm?|ss?|S+|X|LTS?|LLLL?)\b|[Hh]mm")


def cause_of(dotted: str) -> Cause | None:
    """For one of the known names, or anything read from it."""
    while dotted and dotted not in _CAUSES:
        dotted = dotted.rpartition(".")[0]
    return _CAUSES.get(dotted)


def is_source(dotted: str) -> bool:
    return dotted in _CAUSES


def shows_time(date_format: str) -> bool:
    """Whether a format shows minutes or anything finer."""
    return bool((_FINE_FIELD if "%" in date_format else _FINE_TOKEN).search(date_format))
