"""`pasa profile` and `pasa map`"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from pasa_core import PasaError, Watermark
from pasa_core.backends.hub import DEFAULT_MODEL
from pasa_core.maps.files import CSV_SCHEME, is_csv, map_name, write_map
from pasa_core.schemes import choose_scheme
from pasa_core.storage import maps_folder, write_whole

from .options import Model, Scheme, watermark_options

profiles = Typer(help="All that detection needs, except the key, in one file.")
maps = Typer(help="Cluster maps.")


def _check_free(path: Path) -> None:
    if path.exists():
        raise PasaError(f"{path} exists, and text marked with it may need it. Choose another name, or move it away.")


@profiles.command("export")
@watermark_options(without=("profile", "assisted", "device"))
def export_profile(chosen: dict[str, Any], file: Annotated[Path, Argument()] = Path("pasa-profile.json")) -> None:
    """Write the profile for these settings."""
    _check_free(file)
    write_whole(file, Watermark(**chosen).profile.to_bytes())
    print(file)


@maps.command()
def build(
    model: Model = None,
    scheme: Scheme = None,
    clusters: Annotated[list[int] | None, Option("--clusters", "-K", help="How many; repeat for several maps.")] = None,
    out: Annotated[Path | None, Option(help="The folder to write to.", show_default="your maps folder")] = None,
) -> None:
    """Embed a model's vocabulary, cluster it and lay it out."""
    model, chosen, paths = model or DEFAULT_MODEL, choose_scheme(scheme), {}
    for size in clusters or [chosen.default_size]:
        chosen.check_size(size)
        paths[size] = (out or maps_folder()) / map_name(model, chosen.map_name, size)
        _check_free(paths[size])
    from pasa_core.maps.builder import MapBuilder

    builder = MapBuilder(model)
    for size, path in paths.items():
        write_map(path, chosen.build_map(builder, size))
        print(path)


@maps.command("export")
@watermark_options(without=("surrogate", "assisted", "device"))
def export_map(
    chosen: dict[str, Any],
    file: Annotated[Path, Argument(help=".csv for the PASA authors' form (paper only), or .npz.")],
) -> None:
    """Write a map to a file, which --map reads."""
    _check_free(file)
    if is_csv(file) and not (chosen["scheme"] or chosen["profile"]):
        chosen["scheme"] = CSV_SCHEME
    write_map(file, Watermark(**chosen).profile.map)
    print(file)
