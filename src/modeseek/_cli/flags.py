"""The commands and their flags. A flag that is not given leaves the library's default."""

import argparse
import csv
from typing import Any, NoReturn

from .. import __version__

# Any of these asks for one bandwidth.
_ONE_BANDWIDTH = {"bandwidth", "kernel", "algorithm", "accuracy", "blurring", "step_size", "tol"}
_ONE_BANDWIDTH |= {"max_iter", "min_density"}
_ADAPTIVE = {"adaptive", "n_clusters", "n_neighbors", "noise", "prepare", "rescale"}
_ADAPTIVE |= {"embedding_model"}


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # Without abbreviations, a new flag cannot change what an old command means.
        super().__init__(allow_abbrev=False, argument_default=argparse.SUPPRESS, **options)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"modeseek: error: {message} (see {self.prog} --help)\n")


def _names(text: str) -> list[str]:
    return next(csv.reader([text], skipinitialspace=True), [])


def _bandwidth(text: str) -> str | float | list[float]:
    try:
        values = [float(part) for part in text.split(",")]
    except ValueError:
        return text.strip().lower()
    return values[0] if len(values) == 1 else values


def _numbers(text: str) -> list[float]:
    try:
        return [float(part) for part in text.split(",")]
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not numbers between commas") from None


def _band_numbers(text: str) -> list[int]:
    if not all(number.is_integer() for number in _numbers(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not whole numbers")
    return list(map(int, _numbers(text)))


def _ranges(text: str) -> list[list[float]]:
    if len(numbers := _numbers(text)) % 2:
        raise argparse.ArgumentTypeError(f"{text!r} is not pairs of numbers")
    return [numbers[i : i + 2] for i in range(0, len(numbers), 2)]


def _separator(text: str) -> str:
    return "\t" if text.lower() in ("tab", "\\t") else text


def _table_flags(parser: argparse.ArgumentParser, has_model: bool = False) -> None:
    parser.add_argument(
        "table",
        metavar="TABLE",
        help="CSV, Parquet, xlsx, JSON Lines, npy, FCS or geodata; - for standard input",
    )
    add = parser.add_argument_group("reading").add_argument
    chosen = "the model's; OLD=NEW maps one" if has_model else "vectors, coordinates, or the rest"
    add("--columns", type=_names, metavar="A,B", help=f"default: {chosen}")
    add("--ignore", type=_names, metavar="A,B", help="keep out of the clusters and the report")
    add("--weights", metavar="COLUMN", help="a column of weights")
    add("--missing", choices=["error", "skip"], help="refuse a row with a gap, or give it -1")
    add("--encoding", help="default: utf-8, or utf-16 after its byte order mark")
    add("--decimal", choices=[".", ","], metavar="MARK", help=". or , ; default: found")
    add("--separator", type=_separator, metavar="CHAR", help="between fields; default: found")
    add("--skip-rows", type=int, metavar="N", help="lines above the table; default: found")
    add("--skip-footer", type=int, metavar="N", help="lines below the table")
    add("--header-rows", type=int, metavar="N", help="rows of names and units; default: 1")
    add("--header", action=argparse.BooleanOptionalAction, help="whether the first row holds names")
    add("--sheet", "--layer", metavar="NAME", help="in a workbook, GeoPackage or GPX file")


def _threads_flag(add: Any) -> None:
    add("--n-jobs", type=int, metavar="N", help="threads; default: every core")


def _output_flag(add: Any) -> None:
    about = "the rows with their cluster; default: CSV on standard output"
    add("-o", "--output", metavar="FILE", help=about)


def _model_flag(add: Any) -> None:
    add("--save-model", metavar="FILE", help="for modeseek predict, or modeseek.load")


def _page_flags(add: Any) -> None:
    add("--report", metavar="FILE", help="an HTML page with a picture and a card for each cluster")
    add("--show", type=_names, metavar="A,B", help="identifiers or texts that the page may hold")
    about = "the base map that the page offers: a provider, or an address with {z}, {x} and {y}"
    add("--tiles", metavar="NAME", help=about)


def _density_flags(add: Any) -> None:
    add("--kernel", type=str.lower, help="gaussian (the default) or epanechnikov")
    about = "euclidean, cosine or haversine; default: as the columns call for"
    add("--metric", type=str.lower, help=about)
    add("--random-state", type=int, metavar="SEED", help="for one bandwidth; default: 0")
    _threads_flag(add)


def _prepared_flags(add: Any) -> None:
    add("--n-clusters", type=int, metavar="N", help="default: chosen")
    about = "transform and scale the columns; default: yes"
    add("--prepare", action=argparse.BooleanOptionalAction, help=about)
    about = "for texts: a name on the Hugging Face hub, or a folder; default: all-MiniLM-L6-v2"
    add("--embedding-model", metavar="NAME", help=about)


def _cluster_flags(parser: argparse.ArgumentParser) -> None:
    _table_flags(parser)
    add = parser.add_argument_group("clustering", "By default, as explore does.").add_argument
    about = "smaller clusters join a neighbour; with one bandwidth, their rows get -1"
    add("--min-cluster-size", type=float, metavar="N", help=about)
    _density_flags(add)
    add("--scheduler", metavar="ADDRESS", help="a Dask cluster, for a folder or pattern of files")
    add("--device", type=str.lower, help="cpu (the default), cuda or cuda:N")
    add = parser.add_argument_group("without a bandwidth").add_argument
    _prepared_flags(add)
    add("--n-neighbors", type=int, metavar="N", help="default: up to 20")
    add("--noise", action="store_true", help="background rows get -1")
    add("--adaptive", action="store_true", help="no preparation, and a column probability")
    about = "with --adaptive, divide each column by its spread; default: if their units differ"
    add("--rescale", action=argparse.BooleanOptionalAction, help=about)
    note = "Any of these, or --kernel, asks for it."
    add = parser.add_argument_group("with one bandwidth", note).add_argument
    about = "a number, one per column (1,50), auto, scott, silverman, isj or cv"
    add("--bandwidth", type=_bandwidth, metavar="H", help=about)
    add("--min-density", type=float, metavar="N", help="rows with less Σ w·K around them get -1")
    about = "auto (the default), exact, dualtree, summary, lattice, fourier, ifgt or lsh"
    add("--algorithm", type=str.lower, help=about)
    add("--accuracy", type=float, help="allowed error of a step, in bandwidths; default: 0.01")
    add("--blurring", action="store_true", help="move the data too")
    add("--step-size", type=float, metavar="SHARE", help="default: 1")
    add("--tol", type=float, help="in bandwidths; default: 0.001")
    add("--max-iter", type=int, metavar="N", help="default: 1000")
    _model_flag(_writing_flags(parser))


def _settle_method(options: dict[str, Any], parser: argparse.ArgumentParser) -> None:
    def flag(names: set[str]) -> str:
        return "--" + min(names & set(options)).replace("_", "-")

    if _ONE_BANDWIDTH & set(options):
        if _ADAPTIVE & set(options):
            parser.error(f"{flag(_ONE_BANDWIDTH)} does not go with {flag(_ADAPTIVE)}")
        options.setdefault("bandwidth", "auto")
    elif "random_state" in options:
        parser.error("--random-state needs --bandwidth; no other method depends on chance")
    elif "adaptive" in options and (of_explore := {"prepare", "embedding_model"} & set(options)):
        parser.error(f"{flag(of_explore)} does not go with --adaptive")
    elif "rescale" in options and "adaptive" not in options:
        parser.error("--rescale needs --adaptive")


def _explore_flags(parser: argparse.ArgumentParser) -> None:
    _table_flags(parser)
    add = parser.add_argument_group("clustering").add_argument
    _prepared_flags(add)
    _threads_flag(add)
    add = parser.add_argument_group("writing").add_argument
    _output_flag(add)
    _page_flags(add)
    add("--outcome", type=_names, metavar="A,B", help="not clustered; given for each cluster")
    _model_flag(add)


def _predict_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="from --save-model, or modeseek.save")
    _table_flags(parser, has_model=True)
    parser.add_argument("--n-clusters", type=int, metavar="N", help="a level of an adaptive model")
    parser.add_argument("--embedding-model", metavar="NAME", help="if the model's own has moved")
    _threads_flag(parser.add_argument)
    _writing_flags(parser)


def _writing_flags(parser: argparse.ArgumentParser) -> Any:
    add = parser.add_argument_group("writing").add_argument
    _output_flag(add)
    add("--centers", metavar="FILE", help="a table of the clusters")
    add("--outlines", metavar="FILE", help="a polygon around each cluster: gpkg or geojson")
    add("--plot", metavar="FILE", help="a picture (png, jpg, svg or pdf), or the page (html)")
    _page_flags(add)
    return add


def _sweep_flags(parser: argparse.ArgumentParser) -> None:
    _table_flags(parser)
    _density_flags(parser.add_argument_group("clustering").add_argument)
    add = parser.add_argument_group("writing").add_argument
    about = "the table of bandwidths; default: CSV on standard output"
    add("-o", "--output", metavar="FILE", help=about)
    add("--plot", metavar="FILE", help="a picture: png, jpg, svg or pdf")


def _segment_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("images", nargs="+", metavar="IMAGE", help="PNG, JPEG or TIFF")
    add = parser.add_argument_group("segmenting").add_argument
    about = "joint (the default), color, rfms, or objects for touching nuclei"
    add("--method", type=str.lower, help=about)
    about = "default: 7, more for large images"
    add("--spatial-bandwidth", type=float, metavar="PIXELS", help=about)
    add("--range-bandwidth", type=float, metavar="H", help="Lab units, or hundredths of the range")
    add("--min-size", type=int, metavar="PIXELS", help="smaller regions join a neighbour")
    add("--merging", type=float, metavar="FACTOR", help="above 1 gives fewer regions, below 1 more")
    add("--mask", metavar="FILE", help="an image that is black where nothing is to be segmented")
    _threads_flag(add)
    add("--tile-size", type=int, metavar="PIXELS", help="work by tiles; default: only if too large")
    add = parser.add_argument_group("reading").add_argument
    add("--bands", type=_band_numbers, metavar="4,3,2", help="counted from 1; default: all")
    add("--srgb", action=argparse.BooleanOptionalAction, help="default: if the file says so")
    add("--value-range", type=_ranges, metavar="LOW,HIGH", help="or a pair for each band")
    add("--spacing", type=_numbers, metavar="Z,Y,X", help="default: from OME or ImageJ metadata")
    add("--nodata", type=float, metavar="VALUE", help="hide the pixels that have it in every band")
    add("--series", type=int, metavar="N", help="in a TIFF of several images, counted from 1")
    add = parser.add_argument_group("for --method rfms").add_argument
    for flag in "--n-components", "--max-iter", "--random-state":
        add(flag, type=int, metavar="N")
    for flag in "--learning-rate", "--smoothing", "--cube-size":
        add(flag, type=float, metavar="X")
    note = "Each takes a file, a folder, or a name in which {} stands for the image's."
    add = parser.add_argument_group("writing", note).add_argument
    about = "the labels: tif, png or npy; default: NAME.labels.tif"
    add("-o", "--output", metavar="FILE", help=about)
    add("--filtered", metavar="FILE", help="the image, smoothed within its edges")
    add("--regions", metavar="FILE", help="a table of the regions, or polygons: gpkg or geojson")
    add("--plot", metavar="FILE", help="the original, the mean colours and the borders")


def parse(arguments: list[str] | None) -> tuple[dict[str, Any], set[str]]:
    """The flags that were given, and the parameters that the command has flags for."""
    parser = _Parser(prog="modeseek", description="Fast mean shift for tables and images.")
    parser.add_argument("--version", action="version", version=f"modeseek {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, flags, summary in [
        ("explore", _explore_flags, "find the clusters in a raw table, and write a report"),
        ("cluster", _cluster_flags, "add a cluster column to a table, by any method"),
        ("predict", _predict_flags, "label a table with a saved model"),
        ("sweep", _sweep_flags, "show how the clusters change with the bandwidth"),
        ("segment", _segment_flags, "divide images into regions"),
        ("compile", lambda _: None, "compile every kind of job now, so that no later run waits"),
    ]:
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        flags(command)
        command.add_argument(
            "-q", "--quiet", action="store_true", help="no progress bar or summary"
        )
    options = vars(parser.parse_args(arguments))
    command = commands.choices[options["command"]]
    if options["command"] == "cluster":
        _settle_method(options, command)
    names = (flag for action in command._actions for flag in action.option_strings)
    return options, {flag.removeprefix("--").replace("-", "_") for flag in names}
