"""`pasa key`, `pasa profile` and `pasa map`"""

import os
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option, Typer

from pasa_core import PasaError, Watermark
from pasa_core.clusters import DEFAULT_SIZE, check_scheme, check_size
from pasa_core.hub import DEFAULT_MODEL
from pasa_core.keys import Key, own_passphrase
from pasa_core.map_files import map_name, write_map
from pasa_core.profile import DEFAULT_ALPHA, DEFAULT_WINDOW
from pasa_core.storage import key_path, maps_folder, write_whole

from .options import Alpha, Clusters, MapFile, Model, ProfileFile, Scheme, Surrogate, Window, chosen_watermark

profiles = Typer(help="All that detection needs, except the key, in one file.")
maps = Typer(help="Cluster maps.")


def key() -> None:
    """Show where your key lives, and its fingerprint. A key is made if there is none; none is ever overwritten."""
    fingerprint = Key(own_passphrase()).fingerprint
    print(f"Key: {'the PASA_KEY variable' if 'PASA_KEY' in os.environ else key_path()}\nFingerprint: {fingerprint}")


def _check_free(path: Path) -> None:
    if path.exists():
        raise PasaError(f"{path} exists, and text marked with it may need it. Choose another name, or move it away.")


@profiles.command("export")
def export_profile(
    context: Context,
    file: Annotated[Path, Argument()] = Path("pasa-profile.json"),
    scheme: Scheme = None,
    model: Model = None,
    clusters: Clusters = None,
    cluster_map: MapFile = None,
    alpha: Alpha = DEFAULT_ALPHA,
    window: Window = DEFAULT_WINDOW,
    surrogate: Surrogate = None,
) -> None:
    """Write the profile for these settings."""
    _check_free(file)
    write_whole(file, chosen_watermark(context).profile.to_bytes())
    print(file)


@maps.command()
def build(
    model: Model = None,
    scheme: Annotated[str, Option(help="fine or paper.")] = "fine",
    clusters: Annotated[list[int] | None, Option("--clusters", "-K", help="How many; repeat for several maps.")] = None,
    out: Annotated[Path | None, Option(help="The folder to write to.", show_default="your maps folder")] = None,
) -> None:
    """Embed a model's vocabulary, cluster it and lay it out."""
    check_scheme(scheme)
    model, paths = model or DEFAULT_MODEL, {}
    for size in clusters or [DEFAULT_SIZE[scheme]]:
        check_size(scheme, size)
        paths[size] = (out or maps_folder()) / map_name(model, scheme, size)
        _check_free(paths[size])
    from pasa_core.map_builder import MapBuilder

    builder = MapBuilder(model)
    for size, path in paths.items():
        write_map(path, builder.build(scheme, size))
        print(path)


@maps.command("export")
def export_map(
    file: Annotated[Path, Argument(help=".csv for the PASA authors' form (paper only), or .npz.")],
    scheme: Scheme = None,
    model: Model = None,
    clusters: Clusters = None,
    profile: ProfileFile = None,
) -> None:
    """Write a map to a file, which --map reads."""
    _check_free(file)
    scheme = scheme or ("paper" if file.suffix.lower() == ".csv" and not profile else None)
    write_map(file, Watermark(None, scheme, model=model, clusters=clusters, profile=profile).profile.map)
    print(file)
