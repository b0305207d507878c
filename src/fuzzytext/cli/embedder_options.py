"""The `--embedder` option."""

import click

lazy from fuzzytext.features.embedder_loading import check_embeddings_extra


def _check_embedder(
    _context: click.Context, _option: click.Parameter, name: str | None
) -> str | None:
    if name is not None:
        try:
            check_embeddings_extra()
        except ModuleNotFoundError as error:
            raise click.BadParameter(f"{error}.") from None
    return name


# For the commands that fit a model.
add_embedder_option = click.option(
    "--embedder",
    metavar="NAME_OR_DIRECTORY",
    callback=_check_embedder,
    help="Also use the embeddings of this sentence-transformers model.",
)
# For the commands that load a model.
add_saved_embedder_option = click.option(
    "--embedder",
    metavar="NAME_OR_DIRECTORY",
    callback=_check_embedder,
    help="The model's embedder, if it has moved or must be downloaded.",
)
